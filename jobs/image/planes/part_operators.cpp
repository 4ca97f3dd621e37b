#include "jobs/image/planes/part_operators.hpp"

#include <numeric>

#include "compute/methods/off_centre.hpp"
#include "engine/clean/taylor_terms.hpp"
#include "engine/core/parallel.hpp"
#include "engine/sky/facets/facet_power.hpp"
#include "jobs/image/effects.hpp"

namespace uvsplat {
namespace {

std::uint64_t count_kept(const SampleSet& samples) {
  std::vector<std::uint64_t> counts(samples.size());
  parallel_for(samples.size(), [&](std::size_t i) {
    counts[i] = std::ranges::count_if(samples[i].weight, [](float weight) { return weight > 0; });
  });
  return std::reduce(counts.begin(), counts.end());
}

}  // namespace

PartOperators::PartOperators(std::vector<SampleSet>& products, const SampleExtent& extent,
                             const Imaging& imaging, double reference_hz)
    : samples_(products),
      imaging_(imaging),
      reference_hz_(reference_hz),
      request_{.gridder = imaging.gridder,
               .backend = imaging.backend,
               .geometry = imaging.geometry,
               .epsilon = imaging.epsilon,
               .kernel = imaging.kernel,
               .extent = extent} {
  request_.extent.count = 0;
  for (std::size_t product = 0; product + (imaging.keeps_hands ? 1 : 0) < products.size();
       ++product) {
    if (weights_.emplace_back(total_weight(products[product])) == 0) continue;
    imaged_.push_back(product);
    request_.samples.push_back(&products[product]);
    request_.products.push_back(imaging.products.empty() ? Product::i : imaging.products[product]);
    request_.extent.count = std::max(request_.extent.count, count_kept(products[product]));
  }
  if (is_empty()) return;
  if (imaging.effects) imaging.effects->add_to(request_, imaging.band_hz);
  method_ = choose_off_centre(request_, imaging.offset, imaging.method, imaging.workload);
}

int PartOperators::place_of(std::size_t product) const {
  return static_cast<int>(std::ranges::find(imaged_, product) - imaged_.begin());
}

const PartOperators::SharedOperator& PartOperators::prepared(const RunContext& context) {
  if (operator_) return operator_;
  const StageTimer timer(context, "prepare");
  operator_ = method_.make(context);
  if (!imaging_.effects) return operator_;
  std::vector<Flattening> own(imaged_.size());
  std::ranges::transform(imaged_, own.begin(), [&](std::size_t i) { return flattenings_->at(i); });
  return operator_ = std::make_shared<FlatNoise>(operator_, *imaging_.backend, std::move(own));
}

PartOperators::SharedOperator PartOperators::with_terms(const SharedOperator& measurement) const {
  if (imaging_.terms == 1) return measurement;
  return std::make_shared<TaylorTerms>(measurement, reference_hz_);
}

bool PartOperators::make_facet_psf(MeasurementOperator& plain, std::size_t product, Image& psf,
                                   const RunContext& context) const {
  const int place = place_of(product);
  plain.adjoint(
      mean_facet_power(*request_.facets, samples_[product], request_.products[place], place),
      {psf, place}, context);
  const float peak =
      imaging_.backend->pixel(psf, psf.geometry().centre_x(), psf.geometry().centre_y());
  if (peak > 0) imaging_.backend->apply(PixelOperation::assign, psf, psf, 1.0 / peak);
  return peak > 0;
}

void PartOperators::make_psfs(const ProductImageLists& psfs, const RunContext& context) {
  SharedOperator plain;
  if (imaging_.effects) {
    const StageTimer timer(context, "prepare");
    OperatorRequest without = request_;
    without.beams.clear();
    without.screens.reset();
    without.facets.reset();
    const Workload once{1, imaging_.workload.gridder_was_named, imaging_.workload.max_fixed_bytes};
    plain = choose_method(without, imaging_.method, once).make(context);
  }
  for (const std::size_t product : imaged_) {
    if (psfs[product].empty()) continue;
    if (request_.facets && imaging_.terms == 1 &&
        make_facet_psf(*plain, product, *psfs[product].front(), context))
      continue;
    with_terms(plain ? plain : prepared(context))
        ->adjoint(Values::ones(), {psfs[product], place_of(product)}, context);
  }
}

void PartOperators::make_dirty_and_psf(Image& dirty, Image& psf, const RunContext& context) {
  prepared(context)->dirty_and_psf(dirty, psf, context);
}

void PartOperators::make_response(std::size_t product, const Image& sky, Image& dirty,
                                  const RunContext& context) {
  MeasurementOperator& measurement = *prepared(context);
  const int place = place_of(product);
  measurement.adjoint(measurement.forward({sky, place}, context), {dirty, place}, context);
}

void PartOperators::make_residuals(const ProductImageLists& models,
                                   const ProductImageLists& residuals, const RunContext& context) {
  const SharedOperator measurement = with_terms(prepared(context));
  const auto image_together = [&](std::span<const std::size_t> products) {
    const auto list = [&](const ProductImageLists& all) {
      std::vector<Image*> images;
      for (const std::size_t i : products)
        images.insert(images.end(), all[i].begin(), all[i].end());
      return images;
    };
    const int first = place_of(products.front());
    Values values = Values::data();
    if (!models.empty()) values -= measurement->forward({list(models), first}, context);
    measurement->adjoint(values, {list(residuals), first}, context);
  };
  const auto is_wanted = [&](std::size_t product) { return !residuals[product].empty(); };
  if (imaging_.terms == 1 && std::ranges::all_of(imaged_, is_wanted))
    return image_together(imaged_);
  for (const std::size_t product : imaged_) {
    if (is_wanted(product)) image_together({&product, 1});
  }
}

ChunkValues PartOperators::predict(std::size_t product, const std::vector<Image*>& terms,
                                   const RunContext& context) {
  const int place = place_of(product);
  const Values values = with_terms(prepared(context))->forward({terms, place}, context);
  return values.download(samples_[product], place);
}

void PartOperators::subtract(std::size_t product, const std::vector<Image*>& terms,
                             const RunContext& context) {
  const ChunkValues predicted = predict(product, terms, context);
  parallel_for(predicted.size(), [&](std::size_t number) {
    SampleChunk& chunk = samples_[product][number];
    for (std::size_t i = 0; i < chunk.size(); ++i) {
      if (chunk.weight[i] > 0) chunk.value[i] -= predicted[number][i];
    }
  });
}

Values PartOperators::residuals(std::size_t product, const std::vector<Image*>& terms,
                                const RunContext& context) {
  const int place = place_of(product);
  return (Values::data() - with_terms(prepared(context))->forward({terms, place}, context))
      .of(place);
}

void PartOperators::reload(const RunContext& context) {
  for (const std::size_t product : imaged_) weights_[product] = total_weight(samples_[product]);
  if (operator_) operator_->reload(context);
}

void PartOperators::rest() {
  if (operator_) operator_->rest();
}

}  // namespace uvsplat
