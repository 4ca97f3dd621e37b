#pragma once

#include <cmath>
#include <numeric>
#include <span>

#include "engine/ops/measurement_operator.hpp"

namespace uvsplat::test {

/// The adjoint test: the first two are equal where each direction is the other's adjoint.
struct InnerProducts {
  double on_sky = 0;      ///< Σ adjoint(data) · model
  double in_samples = 0;  ///< Σ weight · Re[data · conj(forward(model))] / Σ weight
  double norms = 0;       ///< |adjoint(data)| · |model|, which bounds them.
};

/// For any operator of these products' samples. It takes the models in one call.
inline InnerProducts inner_products(MeasurementOperator& measurement, Backend& backend,
                                    std::span<const SampleSet> products,
                                    std::span<const HostImage> models) {
  std::vector<std::unique_ptr<Image>> owned;
  std::vector<Image*> images;
  for (const HostImage& model : models) {
    images.push_back(owned.emplace_back(backend.make_image(model.geometry)).get());
    backend.upload(model, *images.back());
  }
  const Values predicted = measurement.forward(images, {});
  measurement.adjoint(Values::data(), images, {});

  InnerProducts found;
  for (int product = 0; product < std::ssize(products); ++product) {
    const SampleSet& samples = products[product];
    const ChunkValues values = predicted.download(samples, product);
    const double total = total_weight(samples);
    for (std::size_t c = 0; c < samples.size(); ++c) {
      for (std::size_t i = 0; i < samples[c].size(); ++i) {
        found.in_samples +=
            samples[c].weight[i] * (samples[c].value[i] * std::conj(values[c][i])).real() / total;
      }
    }
  }
  const auto dot = [](const HostImage& a, const HostImage& b) {
    return std::inner_product(a.pixels.begin(), a.pixels.end(), b.pixels.begin(), 0.0);
  };
  double dirty_squared = 0;
  double model_squared = 0;
  for (std::size_t i = 0; i < models.size(); ++i) {
    const HostImage dirty = backend.download(*images[i]);
    found.on_sky += dot(dirty, models[i]);
    dirty_squared += dot(dirty, dirty);
    model_squared += dot(models[i], models[i]);
  }
  found.norms = std::sqrt(dirty_squared * model_squared);
  return found;
}

}  // namespace uvsplat::test
