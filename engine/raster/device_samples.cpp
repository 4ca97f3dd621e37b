#include "engine/raster/device_samples.hpp"

#include <algorithm>
#include <utility>

#include "engine/gpu/device.hpp"
#include "spirv/raster.hpp"

namespace uvsplat::raster {
namespace {

using enum gpu::TexelFormat;

}  // namespace

/// In the sorted order, and turned to the centre of the w-screens.
struct DeviceSamples::Prediction final : ValueArray {
  Prediction(const DeviceSamples& samples, int product)
      : packer(*samples.packer_),
        set(*samples.sets_[product]),
        pages(samples.pages_.make_array(sizeof(Complex))) {}

  ChunkValues download() const override {
    ChunkValues result;
    result.reserve(set.size());
    for (const SampleChunk& chunk : set) result.emplace_back(chunk.size(), Complex{});
    packer.unpack(set, pages, result);
    return result;
  }

  const Packer& packer;
  const SampleSet& set;
  Array pages;
};

DeviceSamples::DeviceSamples(gpu::Device& device, ProductSets products, const ImagingPlan& plan,
                             const SpriteLayout& layout)
    : device_(device),
      layout_(layout),
      planes_(plan.planes),
      sets_(products.begin(), products.end()),
      pages_(device),
      products_(products.size()) {}

void DeviceSamples::sort_on_host(const HostPacker::Arrange& arrange, const RunContext& context) {
  packer_ = std::make_unique<HostPacker>(sets_, layout_, planes_.n_centre, arrange, pages_,
                                         addresses_, context);
  footprints_ = plane_footprints(batches(), planes_);
  records_ = pages_.make_array(sizeof(Record));
  for (int product = 0; product < std::ssize(products_); ++product) {
    products_[product].measured = pages_.make_array(sizeof(Measured));
    pack(product, product == 0);
  }
}

void DeviceSamples::sort_on_device(const Ordering& ordering, const DevicePacker::List& list,
                                   const RunContext& context) {
  auto packer = std::make_unique<DevicePacker>(device_, sets_, layout_, planes_.n_centre, pages_);
  DevicePacker::Arrays arrays{records_, addresses_};
  for (ProductArrays& product : products_) arrays.measured.push_back(&product.measured);
  packer->sort(ordering, list, arrays, context);
  packer_ = std::move(packer);
  footprints_ = plane_footprints(batches(), planes_);
  in_records_ = {0, Values::Source::data};
}

gpu::TexelRange DeviceSamples::part(const Array& array, std::size_t batch,
                                    gpu::TexelFormat format) const {
  return {pages_.part(array, batch), format};
}

DeviceSamples::View DeviceSamples::view(std::size_t batch) const {
  return {part(records_, batch, rgba32ui), part(addresses_, batch, r32ui)};
}

void DeviceSamples::pack(int product, bool with_records) {
  packer_->pack(*sets_[product], products_[product].measured, with_records ? &records_ : nullptr);
  if (with_records) {
    in_records_ = {product, Values::Source::data};
  } else if (in_records_ && in_records_->first == product) {
    in_records_.reset();
  }
}

void DeviceSamples::reload() {
  // A lone product is always gridded from the records, and filling them now saves a pass.
  for (int product = 0; product < std::ssize(products_); ++product)
    pack(product, products_.size() == 1);
}

void DeviceSamples::select(IndexRange products, const Values& values) {
  using enum Values::Source;
  if (values.reference_hz > 0 && values.reference_hz != reference_hz_) {
    pages_.complete(taylor_weights_, sizeof(float));
    packer_->pack_taylor_weights(values.reference_hz, taylor_weights_);
    reference_hz_ = values.reference_hz;
  }
  source_ = values.of(products.begin).is(ones) ? ones : data;
  for (int index = products.begin; index < products.end; ++index) {
    ProductArrays& product = products_[index];
    const Values own = values.of(index);
    product.is_computed = !own.is(source_);
    if (index > products.begin) {
      if (!product.is_computed) continue;
      pages_.complete(product.computed, sizeof(Complex));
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
    for (std::size_t i = 0; i < batches().size(); ++i) {
      step.parameters.count = batches()[i].samples;
      device_.commands().dispatch(
          {embedded::raster_select_comp, {step.is_term ? 1 : 0}},
          {part(target, i, rg32f).range, part(product.measured, i, rgba32f),
           part(subtracted, i, step.prediction ? rg32f : rgba32f), part(weights, i, r32ui)},
          step.parameters, {gpu::groups_for(batches()[i].samples, glsl::raster_workgroup)});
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
