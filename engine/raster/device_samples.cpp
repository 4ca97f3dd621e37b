#include "engine/raster/device_samples.hpp"

#include <algorithm>
#include <utility>

#include "engine/core/parallel.hpp"
#include "engine/gpu/device.hpp"
#include "engine/raster/sprites.hpp"
#include "spirv/raster.hpp"

namespace uvsplat::raster {
namespace {

using enum gpu::TexelFormat;

constexpr std::size_t page_samples = std::size_t{4} << 20;
/// A binding can start at any multiple of so many elements, even of the smallest.
constexpr std::size_t aligned_elements = gpu::binding_alignment / sizeof(std::uint32_t);

std::size_t aligned(std::size_t elements) {
  return gpu::groups_for(elements, aligned_elements) * aligned_elements;
}

/// The places of the samples that any product keeps, with a positive weight and no values.
SampleSet kept_by_any(ProductSets products) {
  SampleSet any(products.front()->size());
  parallel_for(any.size(), [&](std::size_t i) {
    const SampleChunk& first = (*products.front())[i];
    any[i] = {.frequency_hz = first.frequency_hz, .uvw_m = first.uvw_m, .weight = first.weight};
    for (const SampleSet* other : products.subspan(1)) {
      std::ranges::transform(any[i].weight, (*other)[i].weight, any[i].weight.begin(),
                             [](float a, float b) { return std::max(a, b); });
    }
  });
  return any;
}

template <class Element, class Writer>
void write_whole(gpu::Buffer& buffer, Writer&& writer) {
  buffer.write_parts(buffer.bytes(), buffer.bytes(), [&](auto whole, std::size_t /*offset*/) {
    writer(reinterpret_cast<Element*>(whole.data()));
  });
}

}  // namespace

/// In the sorted order, and turned to the centre of the w-screens.
struct DeviceSamples::Prediction final : ValueArray {
  Prediction(const DeviceSamples& samples, int product)
      : owner(samples),
        source{*owner.products_[product].samples, owner.scales_, owner.layout_, owner.n_centre_},
        pages(owner.make_array(sizeof(Complex))) {}

  ChunkValues download() const override {
    ChunkValues result;
    result.reserve(source.samples.size());
    for (const SampleChunk& chunk : source.samples) result.emplace_back(chunk.size(), Complex{});
    for (std::size_t page = 0; page < pages.size(); ++page) {
      const gpu::Buffer& buffer = pages[page];
      buffer.read_parts(buffer.bytes(), buffer.bytes(), [&](auto whole, std::size_t /*offset*/) {
        const auto* values = reinterpret_cast<const Complex*>(whole.data());
        owner.for_each_batch(page, [&](const Batch& batch, const Offsets& at) {
          unpack_prediction(source, batch.runs, values + at.sample, result);
        });
      });
    }
    return result;
  }

  const DeviceSamples& owner;
  PackingSource source;
  Array pages;
};

DeviceSamples::DeviceSamples(gpu::Device& device, ProductSets products, const ImagingPlan& plan,
                             const SpriteLayout& layout, const RunContext& context)
    : device_(device),
      layout_(layout),
      n_centre_(plan.planes.n_centre),
      runs_(products.size() == 1 ? sort_samples(*products.front(), layout, context)
                                 : sort_samples(kept_by_any(products), layout, context)) {
  for (const SampleSet* samples : products) products_.push_back({samples});
  for (const SampleChunk& chunk : *products.front()) scales_.push_back(chunk.inverse_wavelengths());
  // selected() sees a Measured as two texels.
  const std::uint32_t texels =
      device.limits().texel_buffer_elements / (products.size() > 1 ? 2 : 1);
  const auto limit = std::min<std::uint32_t>(texels, max_batch_samples);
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
    if (pages_.empty() || pages_.back().samples > page_samples) pages_.push_back({{index, index}});
    Page& page = pages_.back();
    offsets_.push_back({pages_.size() - 1, page.samples, page.sprites});
    page.samples += aligned(batch.samples);
    page.sprites += aligned(batch.sprites.size());
    page.batches.end = index + 1;
  }
  for (std::size_t page = 0; page < pages_.size(); ++page) {
    sprites_.emplace_back(device_, pages_[page].sprites * sizeof(Sprite));
    write_whole<Sprite>(sprites_.back(), [&](Sprite* sprites) {
      for_each_batch(page, [&](const Batch& batch, const Offsets& at) {
        std::ranges::copy(batch.sprites, sprites + at.sprite);
      });
    });
  }
  records_ = make_array(sizeof(Record));
  addresses_ = make_array(sizeof(std::uint32_t));
  for (ProductArrays& product : products_) product.measured = make_array(sizeof(Measured));
  write_records(0);
  for (int product = 1; product < std::ssize(products_); ++product) write_values(product);
}

DeviceSamples::Array DeviceSamples::make_array(std::size_t sample_bytes) const {
  Array array;
  for (const Page& page : pages_) array.emplace_back(device_, page.samples * sample_bytes);
  return array;
}

gpu::TexelRange DeviceSamples::part(const Array& array, std::size_t batch,
                                    gpu::TexelFormat format) const {
  const Offsets& at = offsets_[batch];
  const std::size_t sample_bytes = array[at.page].bytes() / pages_[at.page].samples;
  return {array[at.page].range(at.sample * sample_bytes, batches_[batch].samples * sample_bytes),
          format};
}

DeviceSamples::View DeviceSamples::view(std::size_t batch) const {
  const Offsets& at = offsets_[batch];
  return {part(records_, batch, rgba32ui), part(addresses_, batch, r32ui),
          sprites_[at.page].range(at.sprite * sizeof(Sprite),
                                  batches_[batch].sprites.size() * sizeof(Sprite))};
}

PackingSource DeviceSamples::packing(int product) const {
  const SampleSet& samples = *products_[product].samples;
  const double total = total_weight(samples);
  return {samples, scales_, layout_, n_centre_, total > 0 ? 1 / total : 0};
}

void DeviceSamples::for_each_batch(
    std::size_t page, const std::function<void(const Batch&, const Offsets&)>& visit) const {
  const IndexRange batches = pages_[page].batches;
  parallel_for(batches.size(), [&](std::size_t i) {
    visit(batches_[batches.begin + i], offsets_[batches.begin + i]);
  });
}

void DeviceSamples::write_records(int product) {
  const PackingSource source = packing(product);
  for (std::size_t page = 0; page < pages_.size(); ++page) {
    write_whole<Record>(records_[page], [&](Record* records) {
      write_whole<std::uint32_t>(addresses_[page], [&](std::uint32_t* addresses) {
        write_whole<Measured>(products_[product].measured[page], [&](Measured* measured) {
          for_each_batch(page, [&](const Batch& batch, const Offsets& at) {
            pack_samples(source, batch.runs,
                         {records + at.sample, addresses + at.sample, measured + at.sample});
          });
        });
      });
    });
  }
  in_records_ = {product, Values::Source::data};
}

void DeviceSamples::write_values(int product) {
  const PackingSource source = packing(product);
  for (std::size_t page = 0; page < pages_.size(); ++page) {
    write_whole<Measured>(products_[product].measured[page], [&](Measured* measured) {
      for_each_batch(page, [&](const Batch& batch, const Offsets& at) {
        pack_values(source, batch.runs, measured + at.sample);
      });
    });
  }
  if (in_records_ && in_records_->first == product) in_records_.reset();
}

void DeviceSamples::write_taylor_weights(double reference_hz) {
  taylor_weights_ = make_array(sizeof(float));
  for (std::size_t page = 0; page < pages_.size(); ++page) {
    write_whole<float>(taylor_weights_[page], [&](float* weights) {
      for_each_batch(page, [&](const Batch& batch, const Offsets& at) {
        pack_taylor_weights(*products_[0].samples, batch.runs, reference_hz, weights + at.sample);
      });
    });
  }
  reference_hz_ = reference_hz;
}

void DeviceSamples::reload() {
  // A lone product is always gridded from the records, and filling them now saves a pass.
  if (products_.size() == 1) return write_records(0);
  for (int product = 0; product < std::ssize(products_); ++product) write_values(product);
}

void DeviceSamples::select(IndexRange products, const Values& values) {
  using enum Values::Source;
  if (values.reference_hz > 0 && values.reference_hz != reference_hz_)
    write_taylor_weights(values.reference_hz);
  source_ = values.of(products.begin).is(ones) ? ones : data;
  for (int index = products.begin; index < products.end; ++index) {
    ProductArrays& product = products_[index];
    const Values own = values.of(index);
    product.is_computed = !own.is(source_);
    if (index > products.begin) {
      if (!product.is_computed) continue;
      if (product.computed.empty()) product.computed = make_array(sizeof(Complex));
      run_selection(product, own, product.computed);
    } else if (product.is_computed || in_records_ != std::pair(index, source_)) {
      in_records_.reset();
      run_selection(product, own, records_);
      if (!product.is_computed) in_records_ = {index, source_};
    }
  }
}

void DeviceSamples::run_selection(const ProductArrays& product, const Values& values,
                                  const Array& target) {
  // A binding cannot be left out, even where it is not read.
  const Array& weights = taylor_weights_.empty() ? addresses_ : taylor_weights_;
  for (SelectStep& step : select_steps(values)) {
    const Array& subtracted = step.prediction
                                  ? dynamic_cast<const Prediction&>(*step.prediction).pages
                                  : product.measured;
    step.parameters.bare = &target == &records_ ? 0 : 1;
    for (std::size_t i = 0; i < batches_.size(); ++i) {
      step.parameters.count = batches_[i].samples;
      device_.commands().dispatch(
          {embedded::raster_select_comp, {step.is_term ? 1 : 0}},
          {part(target, i, rg32f).range, part(product.measured, i, rgba32f),
           part(subtracted, i, step.prediction ? rg32f : rgba32f), part(weights, i, r32ui)},
          step.parameters, {gpu::groups_for(batches_[i].samples, glsl::raster_workgroup)});
      device_.commands().submit();
    }
  }
}

DeviceSamples::Selected DeviceSamples::selected(std::size_t batch, IndexRange products) const {
  Selected values{.offset = source_ == Values::Source::ones ? 1 : 0};
  for (int i = 1; i < products.size(); ++i) {
    const ProductArrays& product = products_[products.begin + i];
    values.arrays.push_back(
        part(product.is_computed ? product.computed : product.measured, batch, rg32f));
    if (product.is_computed) values.bare |= 1 << i;
  }
  return values;
}

void DeviceSamples::free_scratch() {
  for (ProductArrays& product : products_) {
    product.computed.clear();
    product.prediction.reset();
  }
}

Values DeviceSamples::start_prediction(int product) {
  std::shared_ptr<Prediction>& prediction = products_[product].prediction;
  if (prediction.use_count() != 1) prediction = std::make_shared<Prediction>(*this, product);
  for (const gpu::Buffer& buffer : prediction->pages) device_.commands().fill(buffer.whole());
  return Values::holding(prediction, product);
}

gpu::BufferRange DeviceSamples::predicted(std::size_t batch, int product) const {
  return part(products_[product].prediction->pages, batch, rg32f).range;
}

}  // namespace uvsplat::raster
