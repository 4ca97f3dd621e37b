#include "engine/sky/facets/facet_power.hpp"

#include <complex>
#include <functional>
#include <memory>
#include <numeric>
#include <vector>

#include "engine/core/parallel.hpp"
#include "engine/sky/facets/facet_response.hpp"

namespace uvsplat {
namespace {

/// The weighted mean of measure(response).
template <class Measure>
double mean_response(const Facets& facets, std::size_t facet, const SampleSet& samples,
                     const MuellerElement& element, bool only_beams, const Measure& measure) {
  if (element.terms.empty()) return 0;
  std::vector<double> sums(samples.size());
  parallel_for(samples.size(), [&](std::size_t number) {
    const SampleChunk& chunk = samples[number];
    FacetResponse response(facets, facet, chunk, only_beams);
    const float* weight = chunk.weight.data();
    double sum = 0;
    for (std::size_t row = 0; row < chunk.rows(); ++row) {
      for (const Complex seen : response.of(row, element)) sum += 1.0 * *weight++ * measure(seen);
    }
    sums[number] = sum;
  });
  return std::accumulate(sums.begin(), sums.end(), 0.0) / total_weight(samples);
}

HostImage paint_facets(const Facets& facets, const std::function<double(std::size_t)>& value_of) {
  HostImage image(facets.layout().geometry());
  for (const std::size_t facet : facets.in_image()) {
    const auto value = static_cast<float>(value_of(facet));
    const auto [first_x, first_y, shares] =
        facets.layout().patch(facet, facets.options().feather_pixels);
    for (int y = 0; y < shares.geometry.height; ++y) {
      for (int x = 0; x < shares.geometry.width; ++x)
        image.at(first_x + x, first_y + y) += value * shares.at(x, y);
    }
  }
  return image;
}

}  // namespace

HostImage facet_power(const Facets& facets, std::span<const SampleSet* const> samples,
                      std::span<const Product> products, Product sky) {
  return paint_facets(facets, [&](std::size_t facet) {
    double power = 0;
    for (std::size_t i = 0; i < samples.size(); ++i) {
      power += mean_response(facets, facet, *samples[i], facets.element(products[i], sky), false,
                             [](Complex seen) { return std::norm(seen); });
    }
    return power;
  });
}

HostImage facet_mean_beam(const Facets& facets, const SampleSet& samples) {
  return paint_facets(facets, [&](std::size_t facet) {
    return mean_response(facets, facet, samples, facets.element(Product::i, Product::i), true,
                         [](Complex seen) { return seen.real(); });
  });
}

Values mean_facet_power(const Facets& facets, const SampleSet& samples, Product product,
                        int place) {
  std::shared_ptr<HostArray<float>> powers;
  HostArray<float>::renew(powers, samples);
  const MuellerElement element = facets.element(product, product);
  const auto pixels = static_cast<float>(facets.layout().geometry().pixels());
  parallel_for(samples.size(), [&](std::size_t number) {
    for (const std::size_t facet : facets.in_image()) {
      const float share = static_cast<float>(facets.layout().pixels_of(facet)) / pixels;
      FacetResponse response(facets, facet, samples[number]);
      Complex* power = powers->chunks[number].data();
      for (std::size_t row = 0; row < samples[number].rows(); ++row) {
        for (const Complex seen : response.of(row, element)) *power++ += share * std::norm(seen);
      }
    }
  });
  return Values::holding(powers, place);
}

}  // namespace uvsplat
