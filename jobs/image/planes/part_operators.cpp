#include "jobs/image/planes/part_operators.hpp"

#include <numeric>

#include "engine/clean/taylor_terms.hpp"
#include "engine/core/parallel.hpp"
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
  for (std::size_t product = 0; product < products.size(); ++product) {
    if (weights_.emplace_back(total_weight(products[product])) == 0) continue;
    imaged_.push_back(product);
    request_.samples.push_back(&products[product]);
    request_.products.push_back(imaging.products.empty() ? Product::i : imaging.products[product]);
    request_.extent.count = std::max(request_.extent.count, count_kept(products[product]));
  }
  if (is_empty()) return;
  if (imaging.effects) imaging.effects->add_to(request_, imaging.band_hz);
  method_ = choose_method(request_, imaging.method, imaging.workload);
}

std::size_t PartOperators::place_of(std::size_t product) const {
  return std::ranges::find(imaged_, product) - imaged_.begin();
}

ProductOperators& PartOperators::prepared(const RunContext& context) {
  if (operators_) return *operators_;
  const StageTimer timer(context, "prepare");
  operators_ = method_.make(context);
  if (!imaging_.effects) return *operators_;
  std::vector<Flattening> own(imaged_.size());
  std::ranges::transform(imaged_, own.begin(), [&](std::size_t i) { return flattenings_->at(i); });
  return *(operators_ = flatten_noise(*imaging_.backend, std::move(operators_), std::move(own)));
}

void PartOperators::make_psfs(const ProductImageLists& psfs, const RunContext& context) {
  std::unique_ptr<ProductOperators> plain;
  if (imaging_.effects) {
    const StageTimer timer(context, "prepare");
    OperatorRequest without = request_;
    without.beams.clear();
    without.screens.reset();
    const Workload once{1, imaging_.workload.gridder_was_named, imaging_.workload.max_fixed_bytes};
    plain = choose_method(without, imaging_.method, once).make(context);
  }
  for (const std::size_t product : imaged_) {
    if (psfs[product].empty()) continue;
    MeasurementOperator& measurement = (plain ? *plain : prepared(context)).of(place_of(product));
    if (imaging_.terms == 1) {
      measurement.adjoint(Visibilities::ones, *psfs[product].front(), context);
    } else {
      TaylorTerms(measurement, samples_[product], reference_hz_)
          .psf_moments(psfs[product], context);
    }
  }
}

void PartOperators::make_dirty_and_psf(Image& dirty, Image& psf, const RunContext& context) {
  prepared(context).of(0).dirty_and_psf(dirty, psf, context);
}

void PartOperators::make_residuals(const ProductImageLists& models,
                                   const ProductImageLists& residuals, const RunContext& context) {
  ProductOperators& operators = prepared(context);
  const Visibilities which = models.empty() ? Visibilities::data : Visibilities::residual;
  const bool together =
      imaging_.terms == 1 && std::ranges::none_of(imaged_, [&](std::size_t product) {
        return residuals[product].empty();
      });
  std::vector<const Image*> all_models;
  std::vector<Image*> all_residuals;
  for (const std::size_t product : imaged_) {
    if (residuals[product].empty()) continue;
    MeasurementOperator& measurement = operators.of(place_of(product));
    const auto own = models.empty() ? std::span<Image* const>() : models[product];
    if (together) {
      all_models.insert(all_models.end(), own.begin(), own.end());
      all_residuals.push_back(residuals[product].front());
    } else if (imaging_.terms > 1) {
      TaylorTerms(measurement, samples_[product], reference_hz_)
          .residuals(own, residuals[product], context);
    } else {
      if (!own.empty()) measurement.forward(*own.front(), context);
      measurement.adjoint(which, *residuals[product].front(), context);
    }
  }
  if (!together) return;
  if (!all_models.empty()) operators.forward(all_models, context);
  operators.adjoint(which, all_residuals, context);
}

std::vector<BulkVector<Complex>> PartOperators::predict(std::size_t product,
                                                        std::span<Image* const> terms,
                                                        const RunContext& context) {
  MeasurementOperator& measurement = prepared(context).of(place_of(product));
  // Horner's rule, from the highest Taylor term down.
  std::vector<BulkVector<Complex>> sum;
  for (std::size_t term = terms.size(); term-- > 0;) {
    measurement.forward(*terms[term], context);
    std::vector<BulkVector<Complex>> values = measurement.prediction();
    for (std::size_t c = 0; c < sum.size(); ++c) {
      const std::vector<double>& hz = samples_[product][c].frequency_hz;
      for (std::size_t i = 0; i < sum[c].size(); ++i)
        values[c][i] += static_cast<float>(hz[i % hz.size()] / reference_hz_ - 1) * sum[c][i];
    }
    sum = std::move(values);
  }
  return sum;
}

void PartOperators::reload(const RunContext& context) {
  weights_.front() = total_weight(samples_.front());
  prepared(context).of(0).reload(context);
}

void PartOperators::rest() {
  if (operators_) operators_->rest();
}

}  // namespace uvsplat
