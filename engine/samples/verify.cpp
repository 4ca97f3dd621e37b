#include "engine/samples/verify.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <vector>

#include "engine/core/parallel.hpp"
#include "engine/core/phasor.hpp"

namespace uvsplat {
namespace {

using Pixel = DirectPixels::Pixel;

std::vector<Pixel> choose_pixels(const HostImage& image, std::size_t samples) {
  const ImageGeometry& geometry = image.geometry;
  const auto peak = std::ranges::max_element(image.pixels) - image.pixels.begin();
  const int right = geometry.width - 1;
  const int top = geometry.height - 1;
  std::vector<Pixel> pixels{
      {static_cast<int>(peak % geometry.width), static_cast<int>(peak / geometry.width)},
      {0, 0},
      {right, 0},
      {0, top},
      {right, top}};
  std::erase_if(pixels, [&](const Pixel& pixel) { return !geometry.on_sky(pixel.x, pixel.y); });

  // As many as take a second or so.
  const std::size_t wanted = std::clamp<std::size_t>(500'000'000 / (samples + 1), 60, 400);
  const double sky_radius = 1 / geometry.scale_rad;
  const auto along = [&](int centre, int last) {
    return std::uniform_int_distribution(
        static_cast<int>(std::max(centre - sky_radius, 0.0)),
        static_cast<int>(std::min(centre + sky_radius, 1.0 * last)));
  };
  double sky_pixels = 0;
  for (int y = 0; y <= top; ++y) {
    for (int x = 0; x <= right; ++x) sky_pixels += geometry.on_sky(x, y) ? 1 : 0;
  }
  const double share = sky_pixels / static_cast<double>(wanted - pixels.size());
  std::mt19937 random(0);
  while (pixels.size() < wanted) {
    const Pixel pixel{along(geometry.centre_x(), right)(random),
                      along(geometry.centre_y(), top)(random), share};
    if (geometry.on_sky(pixel.x, pixel.y)) pixels.push_back(pixel);
  }
  return pixels;
}

/// `Real` is the precision of each term. Each loop has one job and no branch, so that it
/// vectorises.
template <class Real>
double direct_sum(const SampleChunk& chunk, const BulkVector<Complex>& values, double l, double m) {
  constexpr std::size_t block = 256;
  const double n = n_minus_1(l * l + m * m);
  const std::vector<double> scales = chunk.inverse_wavelengths();
  std::vector<double> turns(block + scales.size());
  std::vector<double> sums(turns.size());
  for (std::size_t row = 0; row < chunk.rows();) {
    const float* weights = &chunk.weight[row * scales.size()];
    const auto* parts = reinterpret_cast<const float*>(&values[row * scales.size()]);
    std::size_t count = 0;
    for (; row < chunk.rows() && count < block; ++row, count += scales.size()) {
      const Uvw& baseline = chunk.uvw_m[row];
      const double path_m = baseline.u * l + baseline.v * m + baseline.w * n;
      // A dropped sample may lie so far out that its phase overflows.
      for (std::size_t i = 0; i < scales.size(); ++i) {
        const double phase = path_m * scales[i];
        turns[count + i] = weights[count + i] > 0 ? phase : 0;
      }
    }
    for (std::size_t i = 0; i < count; ++i) {
      const auto fringe = phasor<Real>(turns[i]);
      sums[i] += static_cast<double>(weights[i]) *
                 (parts[2 * i] * fringe.real() + parts[2 * i + 1] * fringe.imag());
    }
  }
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

}  // namespace

DirectPixels::DirectPixels(const HostImage& dirty, std::uint64_t samples)
    : geometry_(dirty.geometry),
      precise_(!dirty.remainders.empty()),
      pixels_(choose_pixels(dirty, samples)),
      sums_(pixels_.size()) {}

DirectPixels::DirectPixels(const HostImage& dirty, const SampleSet& samples,
                           const RunContext& context)
    : DirectPixels(dirty, std::transform_reduce(samples.begin(), samples.end(), std::uint64_t{0},
                                                std::plus(), std::mem_fn(&SampleChunk::size))) {
  add(samples, total_weight(samples), context);
}

void DirectPixels::add(const SampleSet& samples, double weight, const RunContext& context,
                       const Weigher& weigh) {
  const auto sum = precise_ ? direct_sum<double> : direct_sum<float>;
  for (std::size_t done = 0; done < samples.size(); ++done) {
    parallel_for(pixels_.size(), [&](std::size_t i) {
      const SampleChunk& chunk = samples[done];
      const double l = geometry_.l(pixels_[i].x);
      const double m = geometry_.m(pixels_[i].y);
      sums_[i] +=
          (weigh ? sum(chunk, weigh(chunk, l, m), l, m) : sum(chunk, chunk.value, l, m)) / weight;
      if (!chunk.remainder.empty())
        sums_[i] += direct_sum<float>(chunk, chunk.remainder, l, m) / weight;
    });
    context.progress("verifying",
                     static_cast<double>(done + 1) / static_cast<double>(samples.size()));
  }
}

Verification DirectPixels::check(const HostImage& dirty) const {
  double difference = 0;
  for (std::size_t i = 0; i < pixels_.size(); ++i) {
    const auto [x, y, stands_for] = pixels_[i];
    difference +=
        stands_for *
        std::pow(dirty.exact(static_cast<std::size_t>(y) * dirty.geometry.width + x) - sums_[i], 2);
  }
  double norm = 0;
  for (const double pixel : dirty.pixels) norm += pixel * pixel;
  return {static_cast<int>(pixels_.size()), difference == 0 ? 0 : std::sqrt(difference / norm)};
}

double sparse_prediction_error(const std::vector<BulkVector<Complex>>& prediction,
                               const HostImage& model, const SampleSet& samples) {
  const ImageGeometry& geometry = model.geometry;
  std::vector<std::pair<int, int>> sources;
  for (int y = 0; y < geometry.height; ++y) {
    for (int x = 0; x < geometry.width; ++x) {
      if (model.at(x, y) != 0) sources.emplace_back(x, y);
    }
  }
  std::vector<double> differences(samples.size());
  std::vector<double> norms(samples.size());
  parallel_for(samples.size(), [&](std::size_t c) {
    for_each_sample(samples[c], [&](std::size_t i, const Uvw& uvw) {
      std::complex<double> exact;
      for (const auto& [x, y] : sources) {
        const double turns = uvw.u * geometry.l(x) + uvw.v * geometry.m(y) +
                             uvw.w * n_minus_1(geometry.r_squared(x, y));
        exact += static_cast<double>(model.at(x, y)) * phasor<double>(turns);
      }
      differences[c] += std::norm(std::complex<double>(prediction[c][i]) - exact);
      norms[c] += std::norm(exact);
    });
  });
  return std::sqrt(std::reduce(differences.begin(), differences.end()) /
                   std::reduce(norms.begin(), norms.end()));
}

}  // namespace uvsplat
