#include "engine/raster/opengl/sample_buffers.hpp"

#include <algorithm>
#include <cstring>

#include "engine/core/parallel.hpp"
#include "engine/raster/sample_packing.hpp"
#include "engine/raster/sprites.hpp"
#include "glsl/raster.hpp"

namespace uvsplat::gl {
namespace {

using namespace raster;

constexpr std::size_t page_bytes = std::size_t{256} << 20;

}  // namespace

SampleBuffers::SampleBuffers(const Context& gl, Programs& programs, const SampleSet& samples,
                             const ImagingPlan& plan, const SpriteLayout& layout,
                             const RunContext& context)
    : programs_(programs),
      samples_(samples),
      layout_(layout),
      n_centre_(plan.planes.n_centre),
      runs_(sort_samples(samples, layout, context)) {
  for (const SampleChunk& chunk : samples) scales_.push_back(chunk.inverse_wavelengths());
  const gpu::DeviceLimits& limits = gl.info().limits;
  const auto most = std::min<std::uint64_t>({most_batch_samples, limits.texel_buffer_elements,
                                             limits.storage_buffer_bytes / sizeof(Record)});
  batches_ = make_batches(runs_, layout, static_cast<int>(most));
  add_sprites(batches_, layout, plan.planes.touched, gl.info());
  while (arrays_.size() < batches_.size()) add_page();
  reload();
}

void SampleBuffers::add_page() {
  const auto first = static_cast<int>(arrays_.size());
  std::size_t used = 0;
  const auto take = [&](std::size_t bytes) {
    const std::size_t aligned = (bytes + range_alignment - 1) / range_alignment * range_alignment;
    return BufferRange{0, std::exchange(used, used + aligned), bytes};
  };
  while (arrays_.size() < batches_.size() && used < page_bytes) {
    const Batch& batch = batches_[arrays_.size()];
    const std::size_t count = batch.samples;
    arrays_.push_back({take(count * sizeof(Record)), take(count * sizeof(std::uint32_t)),
                       take(count * sizeof(Measured)), take(count * sizeof(Complex)),
                       take(batch.sprites.size() * sizeof(Sprite))});
  }
  pages_.push_back({{first, static_cast<int>(arrays_.size())}, Buffer(used)});
  for (Arrays& at : std::span(arrays_).subspan(first)) {
    for (BufferRange* range :
         {&at.records, &at.addresses, &at.measured, &at.prediction, &at.sprites})
      range->buffer = pages_.back().buffer.name();
  }
}

void SampleBuffers::reload() {
  const double total = total_weight(samples_);
  const PackingSource source{samples_, scales_, layout_, n_centre_, total > 0 ? 1 / total : 0};
  for (const Page& page : pages_) {
    page.buffer.whole().write([&](std::byte* memory) {
      parallel_for(page.batches.size(), [&](std::size_t i) {
        const Batch& batch = batches_[page.batches.begin + i];
        const Arrays& at = arrays_[page.batches.begin + i];
        std::memcpy(memory + at.sprites.offset, batch.sprites.data(), at.sprites.bytes);
        pack_samples(source, batch.runs,
                     {reinterpret_cast<Record*>(memory + at.records.offset),
                      reinterpret_cast<std::uint32_t*>(memory + at.addresses.offset),
                      reinterpret_cast<Measured*>(memory + at.measured.offset)});
      });
    });
  }
  selected_ = Visibilities::data;
  predicted_ = false;
}

void SampleBuffers::select(Visibilities which) {
  if (which == Visibilities::residual && !predicted_) which = Visibilities::data;
  if (which == selected_ && which != Visibilities::residual) return;
  selected_ = which;
  for (std::size_t i = 0; i < batches_.size(); ++i) {
    arrays_[i].records.bind_as_storage(0);
    measured_.bind(1, arrays_[i].measured);
    prediction_.bind(2, arrays_[i].prediction);
    programs_.dispatch(embedded::gl_raster_select_comp, {},
                       glsl::SelectParameters{batches_[i].samples, select_code(which)},
                       workgroups_for(batches_[i].samples));
  }
}

void SampleBuffers::clear_prediction() {
  for (const Arrays& at : arrays_) at.prediction.clear();
  predicted_ = true;
}

std::vector<BulkVector<Complex>> SampleBuffers::prediction() const {
  std::vector<BulkVector<Complex>> result;
  result.reserve(samples_.size());
  for (const SampleChunk& chunk : samples_) result.emplace_back(chunk.size(), Complex{});
  if (!predicted_) return result;
  for (std::size_t i = 0; i < batches_.size(); ++i) {
    arrays_[i].prediction.read([&](const std::byte* memory) {
      unpack_prediction({samples_, scales_, layout_, n_centre_}, batches_[i].runs,
                        reinterpret_cast<const Complex*>(memory), result);
    });
  }
  return result;
}

}  // namespace uvsplat::gl
