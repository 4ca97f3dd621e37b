#include "compute/methods/towers/tower_plan.hpp"

#include <array>
#include <cmath>

#include <fmt/core.h>

#include "compute/cpu/batch_fft.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/text.hpp"
#include "engine/ops/kernels/kernel_tuning.hpp"

namespace uvsplat::cpu {
namespace {

// Shares of the epsilon.
constexpr double planes_share = 0.25;
constexpr double spread_share = 0.05;
constexpr double promised_share = 0.85;

constexpr double tower_rounding_error = 3e-7;
constexpr int widest_vector = 16;
constexpr int min_tile_cells = 128;
constexpr int max_tile_cells = (1 << (31 - tower_fraction_bits)) - 2 * widest_vector;
constexpr double max_spread_cells = 1500;
/// Beyond this, the half plane may be only a little larger than the image.
constexpr double ample_bytes = 1e9;

bool is_tower_length(int length) {
  return length % widest_vector == 0 && BatchFft::has_length(length);
}

IndexRange widened(IndexRange range, double margin) {
  const int cells = static_cast<int>(std::ceil(margin));
  return {range.begin - cells, range.end + cells};
}

int tower_length(int cells) {
  int length = (cells + widest_vector - 1) / widest_vector * widest_vector;
  while (!is_tower_length(length)) length += widest_vector;
  return length;
}

double area(const CellBox& cells) {
  return 1.0 * cells.u.size() * cells.v.size();
}

/// Sets the tiles' size, and the cost and memory for samples that lie as an array's do: over most
/// of an ellipse, mostly near its centre, and in each tile over a part of the range of w.
bool lay_out_tiles(TowerPlan& plan) {
  const ImagingPlan& grid = plan.grid;
  const SampleExtent& extent = grid.extent;
  const double top_w = (extent.max_w + plan.max_range_w() / 2) / plan.least_n;
  const double spread = std::max(plan.field_u.spread(top_w), plan.field_v.spread(top_w));
  if (spread > max_spread_cells) return false;
  plan.tile_cells = std::clamp(static_cast<int>(2.5 * spread) / widest_vector * widest_vector,
                               min_tile_cells, max_tile_cells);

  const double half_u = grid.span_u() / 2;
  const int side = plan.tile_cells + grid.kernel.support;
  const CellBox tile{{0, static_cast<int>(std::min<double>(side, half_u + grid.kernel.support))},
                     {0, static_cast<int>(std::min<double>(side, grid.span_v()))}};
  const double tiles =
      std::max(0.7 * half_u * grid.span_v() / plan.tile_cells / plan.tile_cells, 1.0);
  const double range = (extent.max_w - extent.min_w) * std::max(2 / std::sqrt(tiles), 0.5);
  const double storeys = std::max(range / plan.max_range_w(), 1.0);
  const double middle_w = extent.max_w / 2;
  const TowerShape sparse = plan.shape(tile, middle_w - range / 2, middle_w + range / 2);
  const TowerShape dense = plan.shape(tile, 0, std::min(range, plan.slab_w()));
  const auto count = static_cast<double>(extent.count);
  const double towers = std::min(tiles * storeys, std::max(count, 1.0));
  const double slabs = tiles * std::max(range / plan.slab_w(), 1.0);
  const double sample_ns = plan.cost_of(dense, 1) - plan.cost_of(dense, 0);
  const double towers_ns = std::min(towers * plan.cost_of(sparse, 0.4 * count / towers),
                                    slabs * plan.cost_of(dense, 0.4 * count / slabs));
  const double half_plane =
      (half_u + 2 * spread) * std::max<double>(grid.span_v() + 2 * spread, grid.geometry.height);
  const double points = half_u * grid.grid_height + 0.5 * grid.geometry.height * grid.grid_width;
  plan.cost = towers_ns + 0.6 * count * sample_ns + 1.2 * points + 1.5 * half_plane + 1e5;
  plan.sample_cost = count * sample_ns;

  const TowerShape largest = plan.shape(tile, extent.max_w - range, extent.max_w);
  const double small_plane = 1.0 * largest.length_u * largest.length_v;
  const double cells_a_thread =
      tower_slots * (3 * area(tile) + 1.0 * largest.length_v * tile.u.size()) +
      (1 + towers_a_thread) * small_plane +
      widest_vector * std::max(grid.grid_width, grid.grid_height);
  plan.bytes = sizeof(Complex) * (half_plane + thread_count() * cells_a_thread);
  return true;
}

/// A plan with the narrowest kernel that is exact enough on this grid.
std::optional<TowerPlan> plan_on(TowerPlan plan, std::pair<int, int> size) {
  ImagingPlan& grid = plan.grid;
  const ImageGeometry& geometry = grid.geometry;
  std::tie(grid.grid_width, grid.grid_height) = size;
  const double spread_error = spread_share * grid.epsilon;
  plan.field_u = {geometry.width, grid.grid_width, geometry.scale_rad, spread_error};
  plan.field_v = {geometry.height, grid.grid_height, geometry.scale_rad, spread_error};
  const double r_squared = plan.field_u.squared_cosine(0.5) + plan.field_v.squared_cosine(0.5);
  if (r_squared > 0.5) return {};
  plan.least_n = std::sqrt(1 - r_squared);
  for (int support = tower_supports.begin; support < tower_supports.end; ++support) {
    const TunedKernel tuned = tune_kernel(support, std::min(grid.padding(), max_padding));
    grid.kernel = tuned.kernel;
    grid.predicted_error = std::hypot(std::sqrt(2) * tuned.rms_error,
                                      std::hypot(planes_share * grid.epsilon, 2 * spread_error),
                                      tower_rounding_error * tuned.noise_gain * tuned.noise_gain);
    if (grid.predicted_error <= promised_share * grid.epsilon)
      return lay_out_tiles(plan) ? std::optional(plan) : std::nullopt;
  }
  return {};
}

}  // namespace

double TowerPlan::slab_w() const {
  const auto one_pass = std::ranges::find(sets, tower_slots, &PlaneSet::planes);
  // A little less, so that rounding never puts a slab's samples out of the set's reach.
  return 1.998 * one_pass->reach / half_n_range;
}

TowerShape TowerPlan::shape(const CellBox& cells, double min_w, double max_w) const {
  const PlaneSet& set = set_spanning(sets, (max_w - min_w) * half_n_range);
  const double w = (min_w + max_w) / 2;
  const double top_w = (std::abs(w) + set.reach / half_n_range) / least_n;
  const CellBox reach{widened(cells.u, field_u.spread(top_w)),
                      widened(cells.v, field_v.spread(top_w))};
  return {cells, reach, tower_length(reach.u.size()), tower_length(reach.v.size()), w, &set};
}

double TowerPlan::cost_of(const TowerShape& shape, double samples) const {
  const int support = grid.kernel.support;
  const int vectors = support * (support / 2 + 1);
  const double small_plane = 1.0 * shape.length_u * shape.length_v;
  const double pass_ns = samples * (5 + 0.55 * vectors) + 1.0 * area(shape.cells) +
                         1.6 * shape.length_v * shape.cells.u.size();
  return shape.passes() * pass_ns + (0.45 * shape.set->planes + 2) * small_plane + 2e3;
}

std::optional<TowerPlan> make_tower_plan(const ImageGeometry& geometry, const SampleExtent& extent,
                                         double epsilon) {
  if (epsilon < min_single_epsilon || std::min(geometry.width, geometry.height) < widest_vector)
    return {};
  TowerPlan base{.grid = {.geometry = geometry, .extent = extent, .epsilon = epsilon},
                 .sets = plane_sets(planes_share * epsilon),
                 .half_n_range = -lowest_n(geometry) / 2};
  base.grid.planes.n_centre = -base.half_n_range;
  base.grid.planes.touched = set_spanning(base.sets, 2 * extent.max_w * base.half_n_range).planes;
  const double max_bytes =
      std::max(ample_bytes, 1.7 * sizeof(float) * static_cast<double>(geometry.pixels()));
  std::optional<TowerPlan> best;
  for (const auto& size : padded_sizes(geometry.width, geometry.height,
                                       std::array{1.25, 1.375, 1.5, 1.75, 2.0}, is_tower_length)) {
    std::optional<TowerPlan> plan = plan_on(base, size);
    if (!plan) continue;
    const double half_plane_bytes =
        4 * plan->grid.span_u() * std::max<double>(plan->grid.span_v(), geometry.height);
    if (!best || (plan->cost < best->cost && half_plane_bytes <= max_bytes)) best = std::move(plan);
  }
  return best;
}

std::string describe(const TowerPlan& plan) {
  const ImagingPlan& grid = plan.grid;
  return fmt::format("support {}, {} x {} cells, in towers of up to {}", grid.kernel.support,
                     grid.grid_width, grid.grid_height, counted(grid.planes.count(), "w-plane"));
}

}  // namespace uvsplat::cpu
