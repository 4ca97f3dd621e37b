#include "engine/visibilities/weighting.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include <fmt/core.h>

#include "engine/core/parallel.hpp"
#include "engine/core/units.hpp"
#include "engine/kernels/sample_extent.hpp"

namespace uvsplat {
namespace {

/// Cells of the half plane v ≥ 0, of the size that WSClean uses.
class DensityGrid {
 public:
  DensityGrid(const ImageGeometry& geometry, const SampleExtent& extent)
      : cells_per_u_(padded(geometry.width) * geometry.scale_rad),
        cells_per_v_(padded(geometry.height) * geometry.scale_rad),
        half_width_(static_cast<int>(extent.max_u * cells_per_u_) + 2),
        cells(2 * half_width_ * (static_cast<std::size_t>(extent.max_v * cells_per_v_) + 2), 0.0) {}

  double& at(const Uvw& uvw) {
    const double u = uvw.v < 0 ? -uvw.u : uvw.u;
    const auto row = static_cast<std::ptrdiff_t>(std::abs(uvw.v) * cells_per_v_);
    return cells[2 * half_width_ * row + static_cast<int>(u * cells_per_u_ + half_width_)];
  }

 private:
  static int padded(int pixels) { return ((6 * pixels + 4) / 5 + 3) / 4 * 4; }

  double cells_per_u_;
  double cells_per_v_;
  int half_width_;

 public:
  BulkVector<double> cells;
};

/// Multiplies each weight by factor(uvw). A weight too small for a float is dropped.
template <class Factor>
void scale_weights(const std::vector<SampleChunk*>& chunks, Factor&& factor) {
  parallel_for(chunks.size(), [&](std::size_t i) {
    SampleChunk& chunk = *chunks[i];
    for_each_sample(chunk, [&](std::size_t index, const Uvw& uvw) {
      const double weight = chunk.weight[index] * factor(uvw);
      const bool kept = weight >= std::numeric_limits<float>::min();
      chunk.weight[index] = kept ? static_cast<float>(weight) : 0;
      if (!kept) chunk.value[index] = 0;
    });
  });
}

void weight_by_density(const Weighting& weighting, const ImageGeometry& geometry,
                       const std::vector<SampleChunk*>& samples, std::size_t counted) {
  std::vector<SampleExtent> extents(samples.size() + 1);
  parallel_for(samples.size(), [&](std::size_t i) { extents[i] = measure_extent(*samples[i]); });
  for (const SampleExtent& extent : std::span(extents).first(samples.size()))
    extents.back() += extent;
  DensityGrid density(geometry, extents.back());
  for (const SampleChunk* chunk : std::span(samples).first(counted)) {
    for_each_sample(*chunk,
                    [&](std::size_t i, const Uvw& uvw) { density.at(uvw) += chunk->weight[i]; });
  }
  if (weighting.scheme == WeightScheme::uniform) {
    scale_weights(samples, [&](const Uvw& uvw) {
      const double sum = density.at(uvw);
      return sum > 0 ? 1 / sum : 0;
    });
    return;
  }
  double sum = 0;
  double sum_of_squares = 0;
  for (const double cell : density.cells) {
    sum += cell;
    sum_of_squares += cell * cell;
  }
  if (sum == 0) return;
  const double f_squared =
      std::pow(5 * std::pow(10, -weighting.robustness), 2) * sum / sum_of_squares;
  scale_weights(samples, [&](const Uvw& uvw) { return 1 / (1 + density.at(uvw) * f_squared); });
}

}  // namespace

std::string describe_scheme(const Weighting& weighting) {
  if (weighting.scheme == WeightScheme::briggs)
    return fmt::format("briggs {:g}", weighting.robustness);
  return weighting.scheme == WeightScheme::natural ? "natural" : "uniform";
}

void apply_weighting(const Weighting& weighting, const ImageGeometry& geometry,
                     SampleSet& samples) {
  apply_weighting(weighting, geometry, std::array{&samples}, {});
}

void apply_weighting(const Weighting& weighting, const ImageGeometry& geometry,
                     std::span<SampleSet* const> counted, std::span<SampleSet* const> others) {
  std::vector<SampleChunk*> samples;
  const auto list = [&](std::span<SampleSet* const> sets) {
    for (SampleSet* set : sets) {
      for (SampleChunk& chunk : *set) samples.push_back(&chunk);
    }
    return samples.size();
  };
  const std::size_t counted_chunks = list(counted);
  list(others);
  if (weighting.scheme != WeightScheme::natural)
    weight_by_density(weighting, geometry, samples, counted_chunks);
  if (weighting.taper_rad == 0) return;
  const double decay = std::pow(pi * weighting.taper_rad, 2) / (4 * std::numbers::ln2);
  scale_weights(samples,
                [&](const Uvw& uvw) { return std::exp(-decay * (uvw.u * uvw.u + uvw.v * uvw.v)); });
}

}  // namespace uvsplat
