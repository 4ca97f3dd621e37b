#include "engine/samples/weighting.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

#include <fmt/core.h>

#include "engine/core/parallel.hpp"
#include "engine/core/team.hpp"
#include "engine/core/units.hpp"
#include "engine/ops/kernels/sample_extent.hpp"

namespace uvsplat {
namespace {

/// Cells of the half plane v ≥ 0, of the size that WSClean uses.
class Cells {
 public:
  Cells(const ImageGeometry& geometry, double padding)
      : per_u_(padded(geometry.width, padding) * geometry.scale_rad),
        per_v_(padded(geometry.height, padding) * geometry.scale_rad) {}

  /// Where a sample lies, in cells.
  Uvw place(const Uvw& uvw) const {
    return {(uvw.v < 0 ? -uvw.u : uvw.u) * per_u_, std::abs(uvw.v) * per_v_};
  }
  Uvw corner(const Uvw& uvw) const {
    return {std::floor(place(uvw).u) / per_u_, std::floor(place(uvw).v) / per_v_};
  }

 private:
  static double padded(int pixels, double padding) { return 4 * std::ceil(pixels * padding / 4); }

  double per_u_;
  double per_v_;
};

class DensityGrid {
 public:
  DensityGrid(const Cells& layout, const SampleExtent& extent)
      : layout_(layout),
        width_(2 * (static_cast<int>(layout_.place({extent.max_u}).u) + 2)),
        rows_(static_cast<int>(layout_.place({0, extent.max_v}).v) + 2),
        cells(static_cast<std::size_t>(width_) * rows_) {
    parallel_fill<double>(cells, 0);
  }

  /// Each thread takes a band of the grid, so every cell is summed in the samples' order.
  void add(const SampleSet& samples) {
    const std::vector<int> edges = even_bands(samples, thread_count());
    parallel_for(edges.size() - 1, [&](std::size_t band) {
      for (const SampleChunk& chunk : samples) add_to_band(chunk, edges[band], edges[band + 1]);
    });
  }

  double& at(const Uvw& uvw) {
    const Uvw place = layout_.place(uvw);
    return cells[index(static_cast<int>(place.u + 0.5 * width_), static_cast<int>(place.v))];
  }

  void limit_by_rank(double level, int window) {
    BulkVector<double> limited(cells.size());
    parallel_blocks(rows_, 16, [&](int first, int end) {
      for (int y = first; y < end; ++y) limit_row(y, level, window / 2, &limited[index(0, y)]);
    });
    cells = std::move(limited);
  }

 private:
  std::size_t index(int x, int y) const { return static_cast<std::size_t>(y) * width_ + x; }

  double height(double v) const { return layout_.place({0, v}).v; }

  /// The edges of bands of rows that hold about as many samples each.
  std::vector<int> even_bands(const SampleSet& samples, std::size_t count) const {
    std::vector<int> heights;
    for (const SampleChunk& chunk : samples) {
      if (chunk.size() == 0) continue;
      const double scale = chunk.frequency_hz[chunk.channels() / 2] / light_speed_m_s;
      for (std::size_t row = 0; row < chunk.rows(); row += (chunk.rows() / 256) | 1) {
        if (const double y = height(chunk.uvw_m[row].v * scale); y < rows_)
          heights.push_back(static_cast<int>(y));
      }
    }
    std::ranges::sort(heights);
    std::vector<int> edges{0};
    for (std::size_t i = 1; i < count && !heights.empty(); ++i)
      edges.push_back(heights[i * heights.size() / count]);
    edges.push_back(rows_);
    return edges;
  }

  void add_to_band(const SampleChunk& chunk, int first, int end) {
    if (chunk.size() == 0) return;
    const std::vector<double> scales = chunk.inverse_wavelengths();
    const auto [min_scale, max_scale] =
        std::ranges::minmax(scales, {}, [](double scale) { return std::abs(scale); });
    for (std::size_t row = 0; row < chunk.rows(); ++row) {
      const auto [u, v, w] = chunk.uvw_m[row];
      if (height(v * max_scale) < first || height(v * min_scale) >= end) continue;
      const float* weights = &chunk.weight[row * scales.size()];
      for (std::size_t i = 0; i < scales.size(); ++i) {
        const Uvw uvw{u * scales[i], v * scales[i]};
        if (weights[i] > 0 && height(uvw.v) >= first && height(uvw.v) < end) at(uvw) += weights[i];
      }
    }
  }

  void limit_row(int y, double level, int reach, double* limited) const {
    std::vector<double> sums(width_);
    std::vector<double> used(width_);
    for (int row = std::max(y - reach, 0); row < std::min(y + reach, rows_); ++row) {
      for (int x = 0; x < width_; ++x) {
        sums[x] += cells[index(x, row)];
        used[x] += cells[index(x, row)] > 0 ? 1 : 0;
      }
    }
    for (int x = 0; x < width_; ++x) {
      limited[x] = cells[index(x, y)];
      if (limited[x] == 0) continue;
      const auto total = [&](const std::vector<double>& columns) {
        return std::accumulate(columns.begin() + std::max(x - reach, 0),
                               columns.begin() + std::min(x + reach, width_), 0.0);
      };
      limited[x] = std::min(limited[x], level * total(sums) / total(used));
    }
  }

  Cells layout_;
  int width_;
  int rows_;

 public:
  BulkVector<double> cells;
};

/// Multiplies each weight by factor(uvw). A weight too small for a float is dropped.
template <class Factor>
void scale_weights(SampleSet& samples, Factor&& factor) {
  parallel_for(samples.size(), [&](std::size_t i) {
    SampleChunk& chunk = samples[i];
    for_each_sample(chunk, [&](std::size_t index, const Uvw& uvw) {
      const double weight = chunk.weight[index] * factor(uvw);
      const bool kept = weight >= std::numeric_limits<float>::min();
      chunk.weight[index] = kept ? static_cast<float>(weight) : 0;
      if (!kept) chunk.value[index] = 0;
    });
  });
}

double tukey_factor(const TukeyTaper& taper, double radius) {
  const auto rise = [](double distance, double width) {
    return width == 0 || distance >= width ? 1 : (1 - std::cos(pi * distance / width)) / 2;
  };
  return rise(radius - taper.ends.min, taper.inner) * rise(taper.ends.max - radius, taper.outer);
}

/// What each cell multiplies its samples' weights by.
DensityGrid density_factors(const Weighting& weighting, const ImageGeometry& geometry,
                            const SampleWalk& walk, Team& team) {
  SampleExtent extent;
  walk(
      [&](const std::vector<SampleSet>& products) {
        for (const SampleSet& samples : products) extent += measure_extent(samples);
      },
      false);
  DensityGrid density({geometry, weighting.padding}, add_up(team, extent));
  walk([&](const std::vector<SampleSet>& products) { density.add(products.front()); }, false);
  team.sum(density.cells);
  double sum = 0;
  double sum_of_squares = 0;
  for (const double cell : density.cells) {
    sum += cell;
    sum_of_squares += cell * cell;
  }
  const double f_squared =
      sum == 0 ? 0 : std::pow(5 * std::pow(10, -weighting.robustness), 2) * sum / sum_of_squares;
  for (double& cell : density.cells) {
    if (weighting.scheme == WeightScheme::briggs) {
      cell = 1 / (1 + cell * f_squared);
    } else if (cell > 0) {
      cell = 1 / cell;
    }
  }
  if (const auto& rules = weighting.cell_rules; rules && rules->rank_level >= 1)
    density.limit_by_rank(rules->rank_level, rules->rank_window);
  return density;
}

}  // namespace

std::string describe_scheme(const Weighting& weighting) {
  if (weighting.scheme == WeightScheme::briggs)
    return fmt::format("briggs {:g}", weighting.robustness);
  return weighting.scheme == WeightScheme::natural ? "natural" : "uniform";
}

void apply_weighting(const Weighting& weighting, const ImageGeometry& geometry,
                     SampleSet& samples) {
  std::vector<SampleSet> products(1);
  products.front().swap(samples);
  apply_weighting(
      weighting, geometry, [&](const SetVisitor& visit, bool /*changes*/) { visit(products); },
      alone());
  products.front().swap(samples);
}

void apply_weighting(const Weighting& weighting, const ImageGeometry& geometry,
                     const SampleWalk& walk, Team& team) {
  std::optional<DensityGrid> density;
  if (weighting.scheme != WeightScheme::natural)
    density = density_factors(weighting, geometry, walk, team);
  const UvRange range = weighting.cell_rules ? weighting.cell_rules->uv_range : UvRange();
  const bool tapers = weighting.taper_rad != 0 || range != UvRange() || weighting.tukey.any();
  if (!density && !tapers) return;
  const Cells cells(geometry, weighting.padding);
  const double decay = std::pow(pi * weighting.taper_rad, 2) / (4 * std::numbers::ln2);
  const auto taper = [&](const Uvw& uvw) {
    const auto [u, v, w] = weighting.cell_rules ? cells.corner(uvw) : uvw;
    const double squared = u * u + v * v;
    if (squared < range.min * range.min || squared > range.max * range.max) return 0.0;
    return std::exp(-decay * squared) *
           (weighting.tukey.any() ? tukey_factor(weighting.tukey, std::sqrt(squared)) : 1);
  };
  walk(
      [&](std::vector<SampleSet>& products) {
        for (SampleSet& samples : products) {
          if (density) scale_weights(samples, [&](const Uvw& uvw) { return density->at(uvw); });
          if (tapers) scale_weights(samples, taper);
        }
      },
      true);
}

}  // namespace uvsplat
