#include "engine/raster/device_samples.hpp"

#include <algorithm>
#include <utility>

#include "engine/core/parallel.hpp"
#include "engine/gpu/device.hpp"
#include "engine/raster/sample_packing.hpp"
#include "engine/raster/sprites.hpp"
#include "spirv/raster/select.comp.hpp"

namespace uvsplat::raster {
namespace {

constexpr std::size_t page_bytes = std::size_t{256} << 20;

}  // namespace

DeviceSamples::DeviceSamples(gpu::Device& device, const SampleSet& samples, const ImagingPlan& plan,
                             const SpriteLayout& layout, const RunContext& context)
    : device_(device),
      samples_(samples),
      layout_(layout),
      n_centre_(plan.planes.n_centre),
      runs_(sort_samples(samples, layout, context)) {
  for (const SampleChunk& chunk : samples) scales_.push_back(chunk.inverse_wavelengths());
  const auto limit =
      std::min<std::uint32_t>(device.limits().texel_buffer_elements, most_batch_samples);
  batches_ = make_batches(runs_, layout, static_cast<int>(limit));
}

void DeviceSamples::make_sprites(int touched_planes) {
  add_sprites(batches_, layout_, touched_planes, device_.info());
}

std::span<ChannelRun> DeviceSamples::take_runs(std::size_t index) {
  const Batch& batch = batches_[index];
  return std::span(runs_).subspan(batch.runs.data() - runs_.data(), batch.runs.size());
}

void DeviceSamples::upload() {
  for (const Batch& batch : batches_) {
    const int index = static_cast<int>(offsets_.size());
    if (pages_.empty() || pages_.back().bytes > page_bytes) pages_.push_back({{index, index}});
    Page& page = pages_.back();
    const auto take = [&](std::size_t bytes) {
      const std::size_t aligned =
          gpu::groups_for(bytes, gpu::binding_alignment) * gpu::binding_alignment;
      return std::exchange(page.bytes, page.bytes + aligned);
    };
    const std::size_t count = batch.samples;
    offsets_.push_back({pages_.size() - 1, take(count * sizeof(Record)), take(count * 4),
                        take(count * sizeof(Measured)), take(count * sizeof(Complex)),
                        take(batch.sprites.size() * sizeof(Sprite))});
    page.batches.end = index + 1;
  }
  for (Page& page : pages_) page.buffer = gpu::Buffer(device_, page.bytes);
  reload();
}

DeviceSamples::View DeviceSamples::view(std::size_t batch) const {
  using enum gpu::TexelFormat;
  const Offsets& at = offsets_[batch];
  const gpu::Buffer& buffer = pages_[at.page].buffer;
  const auto texels = [&](std::size_t offset, gpu::TexelFormat format) {
    return gpu::TexelRange{buffer.range(offset, batches_[batch].samples * texel_bytes(format)),
                           format};
  };
  return {texels(at.records, rgba32ui), texels(at.addresses, r32ui), texels(at.measured, rgba32f),
          texels(at.prediction, rg32f),
          buffer.range(at.sprites, batches_[batch].sprites.size() * sizeof(Sprite))};
}

void DeviceSamples::write_batch(std::size_t index, std::byte* page, double weight_scale) const {
  const Batch& batch = batches_[index];
  const Offsets& at = offsets_[index];
  std::ranges::copy(batch.sprites, reinterpret_cast<Sprite*>(page + at.sprites));
  pack_samples({samples_, scales_, layout_, n_centre_, weight_scale}, batch.runs,
               {reinterpret_cast<Record*>(page + at.records),
                reinterpret_cast<std::uint32_t*>(page + at.addresses),
                reinterpret_cast<Measured*>(page + at.measured)});
}

void DeviceSamples::reload() {
  const double total = total_weight(samples_);
  const double weight_scale = total > 0 ? 1 / total : 0;
  for (Page& page : pages_) {
    page.buffer.write_parts(page.bytes, page.bytes, [&](auto whole, std::size_t /*offset*/) {
      parallel_for(page.batches.size(), [&](std::size_t i) {
        write_batch(page.batches.begin + i, whole.data(), weight_scale);
      });
    });
  }
  selected_ = Visibilities::data;
  predicted_ = false;
}

void DeviceSamples::select(Visibilities which) {
  if (which == Visibilities::residual && !predicted_) which = Visibilities::data;
  if (which == selected_ && which != Visibilities::residual) return;
  selected_ = which;
  for (std::size_t i = 0; i < batches_.size(); ++i) {
    const View arrays = view(i);
    device_.commands().dispatch({embedded::raster_select_comp},
                                {arrays.records.range, arrays.measured, arrays.prediction},
                                glsl::SelectParameters{batches_[i].samples, select_code(which)},
                                {gpu::groups_for(batches_[i].samples, glsl::raster_workgroup)});
    device_.commands().submit();
  }
}

void DeviceSamples::clear_prediction() {
  for (std::size_t i = 0; i < batches_.size(); ++i)
    device_.commands().fill(view(i).prediction.range);
  predicted_ = true;
}

std::vector<BulkVector<Complex>> DeviceSamples::prediction() const {
  std::vector<BulkVector<Complex>> result;
  result.reserve(samples_.size());
  for (const SampleChunk& chunk : samples_) result.emplace_back(chunk.size(), Complex{});
  if (!predicted_) return result;
  const auto read_batch = [&](std::size_t index, const std::byte* page) {
    const auto* value = reinterpret_cast<const Complex*>(page + offsets_[index].prediction);
    unpack_prediction({samples_, scales_, layout_, n_centre_}, batches_[index].runs, value, result);
  };
  for (const Page& page : pages_) {
    page.buffer.read_parts(page.bytes, page.bytes, [&](auto whole, std::size_t /*offset*/) {
      parallel_for(page.batches.size(),
                   [&](std::size_t i) { read_batch(page.batches.begin + i, whole.data()); });
    });
  }
  return result;
}

}  // namespace uvsplat::raster
