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

constexpr auto is_spare = [](const auto& prediction) { return prediction.use_count() == 1; };

}  // namespace

struct SampleBuffers::Prediction final : ValueArray {
  explicit Prediction(const SampleBuffers& samples) : owner(samples) {
    for (const Batch& batch : owner.batches_) batches.emplace_back(batch.samples * sizeof(Complex));
  }

  ChunkValues download() const override {
    const Current current(owner.gl_);
    ChunkValues result;
    result.reserve(owner.samples_.size());
    for (const SampleChunk& chunk : owner.samples_) result.emplace_back(chunk.size(), Complex{});
    for (std::size_t i = 0; i < batches.size(); ++i) {
      batches[i].whole().read([&](const std::byte* memory) {
        unpack_prediction({owner.samples_, owner.scales_, owner.layout_, owner.n_centre_},
                          owner.batches_[i].runs, reinterpret_cast<const Complex*>(memory), result);
      });
    }
    check_errors();
    return result;
  }

  const SampleBuffers& owner;
  std::vector<Buffer> batches;
};

SampleBuffers::SampleBuffers(Context& gl, Programs& programs, const SampleSet& samples,
                             const ImagingPlan& plan, const SpriteLayout& layout,
                             const RunContext& context)
    : gl_(gl),
      programs_(programs),
      samples_(samples),
      layout_(layout),
      n_centre_(plan.planes.n_centre),
      runs_(sort_samples(samples, layout, context)) {
  for (const SampleChunk& chunk : samples) scales_.push_back(chunk.inverse_wavelengths());
  const gpu::DeviceLimits& limits = gl.info().limits;
  const auto most = std::min<std::uint64_t>({max_batch_samples, limits.texel_buffer_elements,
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
    arrays_.push_back({take(count * sizeof(Record)),
                       take(count * sizeof(std::uint32_t)),
                       take(count * sizeof(Measured)),
                       {},
                       take(batch.sprites.size() * sizeof(Sprite))});
  }
  pages_.push_back({{first, static_cast<int>(arrays_.size())}, Buffer(used)});
  for (Arrays& at : std::span(arrays_).subspan(first)) {
    for (BufferRange* range : {&at.records, &at.addresses, &at.measured, &at.sprites})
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
  holds_data_ = true;
}

void SampleBuffers::write_taylor_weights(double reference_hz) {
  taylor_weights_.clear();
  for (const Batch& batch : batches_) {
    taylor_weights_.emplace_back(batch.samples * sizeof(float))
        .whole()
        .write([&](std::byte* memory) {
          pack_taylor_weights(samples_, batch.runs, reference_hz, reinterpret_cast<float*>(memory));
        });
  }
  reference_hz_ = reference_hz;
}

void SampleBuffers::select(const Values& values) {
  if (values.reference_hz > 0 && values.reference_hz != reference_hz_)
    write_taylor_weights(values.reference_hz);
  const bool held_data = std::exchange(holds_data_, values.is(Values::Source::data));
  if (held_data && holds_data_) return;
  for (SelectStep& step : select_steps(values)) {
    for (std::size_t i = 0; i < batches_.size(); ++i) {
      arrays_[i].records.bind_as_storage(0);
      measured_.bind(1, arrays_[i].measured);
      if (step.prediction)
        prediction_.bind(2, dynamic_cast<const Prediction&>(*step.prediction).batches[i].whole());
      if (!taylor_weights_.empty()) weights_.bind(3, taylor_weights_[i].whole());
      step.parameters.count = batches_[i].samples;
      programs_.dispatch(embedded::gl_raster_select_comp, {step.is_term ? 1 : 0}, step.parameters,
                         workgroups_for(batches_[i].samples));
    }
  }
}

Values SampleBuffers::start_prediction() {
  const auto spare = std::ranges::find_if(predictions_, is_spare);
  const auto& prediction = spare != predictions_.end()
                               ? *spare
                               : predictions_.emplace_back(std::make_shared<Prediction>(*this));
  for (std::size_t i = 0; i < batches_.size(); ++i) {
    arrays_[i].prediction = prediction->batches[i].whole();
    arrays_[i].prediction.clear();
  }
  return Values::holding(prediction);
}

void SampleBuffers::free_scratch() {
  std::erase_if(predictions_, is_spare);
}

}  // namespace uvsplat::gl
