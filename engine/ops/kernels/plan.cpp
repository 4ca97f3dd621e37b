#include "engine/ops/kernels/plan.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/index_range.hpp"
#include "engine/core/text.hpp"
#include "engine/ops/kernels/kernel_tuning.hpp"

namespace uvsplat {
namespace {

/// The estimates are of typical errors, and one data set can be a little unluckier.
constexpr double safety = 0.85;
constexpr double max_error_by_hand = 100;

/// At the image's corner. The nearest entry misplaces a sample, and interpolating dims it.
double table_error(const ImagingPlan& plan) {
  if (plan.oversampling == 0) return 0;
  const double radians_per_entry = pi / (plan.padding() * plan.oversampling);
  const double misplaced = radians_per_entry / std::sqrt(6);
  if (plan.lookup == KernelLookup::nearest) return misplaced;
  // A texture unit's weights have 8 bits.
  return std::hypot(0.18 * radians_per_entry * radians_per_entry, misplaced / 256);
}

struct GridChoice {
  int width;
  int height;
  TunedKernel uv;
  double table_error;
};

std::vector<GridChoice> grid_choices(ImagingPlan trial, const KernelRequest& request,
                                     const CostModel& model, double tolerance) {
  std::vector paddings{1.2, 1.25, 1.3, 1.375, 1.5, 1.625, 1.75, 2.0};
  if (!request.by_hand()) paddings.push_back(2.5);
  if (request.padding > 0) paddings = {request.padding};
  const KernelShape shape = request.shape.value_or(KernelShape::semicircle);
  const int fixed = request.support == 0 && shape == KernelShape::box ? 1 : request.support;
  const IndexRange supports =
      fixed > 0 ? IndexRange{fixed, fixed + 1} : IndexRange{3, max_support + 1};

  std::vector<GridChoice> choices;
  for (const auto& size :
       padded_sizes(trial.geometry.width, trial.geometry.height, paddings, model.good_length)) {
    std::tie(trial.grid_width, trial.grid_height) = size;
    for (int support = supports.begin; support < supports.end; ++support) {
      const TunedKernel uv = tune_kernel(support, std::min(trial.padding(), max_padding), shape);
      choices.push_back({size.first, size.second, uv, table_error(trial)});
      if (uv.rms_error < tolerance / 8) break;
    }
  }
  return choices;
}

double total_error(const GridChoice& grid, const WPlanes& planes, const CostModel& model) {
  const TunedKernel& uv = grid.uv;
  const double aliasing =
      2 * std::pow(uv.rms_error, 2) + std::pow(planes.error, 2) + std::pow(grid.table_error, 2);
  // One table spans a slab, so the more the phase turns across it, the coarser the table is.
  const double lookup = std::pow(model.lookup_error, 2) *
                        (2 * std::pow(uv.noise_gain, 2) + std::pow(planes.noise_gain, 2) +
                         std::pow(planes.slab_phase(), 2));
  const double rounding = model.rounding_error * std::pow(uv.noise_gain, 2) * planes.noise_gain;
  return std::sqrt(aliasing + lookup + rounding * rounding);
}

}  // namespace

double ImagingPlan::padding() const {
  return std::min(static_cast<double>(grid_width) / geometry.width,
                  static_cast<double>(grid_height) / geometry.height);
}

double ImagingPlan::span_u() const {
  return 2 * extent.max_u * -cells_per_u() + kernel.support;
}

double ImagingPlan::span_v() const {
  return 2 * extent.max_v * cells_per_v() + kernel.support;
}

std::string describe(const ImagingPlan& plan) {
  std::string by_hand;
  if (plan.kernel.shape != KernelShape::semicircle)
    by_hand += fmt::format("{} kernel, ", name_of(plan.kernel.shape).name);
  if (plan.lookup != KernelLookup::native)
    by_hand += fmt::format("{} look-up, ", name_of(plan.lookup));
  if (plan.oversampling > 0) by_hand += fmt::format("oversampling {}, ", plan.oversampling);
  return fmt::format("{}support {}, {} x {} cells, {}", by_hand, plan.kernel.support,
                     plan.grid_width, plan.grid_height, counted(plan.planes.count(), "w-plane"));
}

double lowest_n(const ImageGeometry& geometry) {
  return n_minus_1(std::min(geometry.r_squared(0, 0), 1.0));
}

std::vector<std::pair<int, int>> padded_sizes(int width, int height,
                                              std::span<const double> paddings,
                                              const std::function<bool(int)>& good_length) {
  std::vector<std::pair<int, int>> sizes;
  for (const double padding : paddings) {
    const auto padded = [&](int pixels) {
      int length = static_cast<int>(std::ceil(pixels * padding));
      while (!good_length(length)) ++length;
      return length;
    };
    const std::pair size{padded(width), padded(height)};
    if (sizes.empty() || size != sizes.back()) sizes.push_back(size);
  }
  return sizes;
}

int max_additions(double epsilon) {
  // Summing n equal floats errs by about 1e-8 · n, and the taper correction magnifies that.
  return static_cast<int>(std::clamp(epsilon * 4e6, 32.0, 4000.0));
}

void check_epsilon(double epsilon, double min_epsilon) {
  if (!(epsilon >= min_epsilon)) {
    throw UsageError(fmt::format(
        "--epsilon {:g} is beyond this gridder's precision; the smallest that it can reach is {:g}",
        epsilon, min_epsilon));
  }
  if (epsilon > max_epsilon) {
    throw UsageError(fmt::format("--epsilon {:g} is too loose; use a value from {:g} to {:g}",
                                 epsilon, min_epsilon, max_epsilon));
  }
}

ImagingPlan make_plan(const ImageGeometry& geometry, const SampleExtent& extent, double epsilon,
                      const CostModel& model, const KernelRequest& request) {
  check_epsilon(epsilon, model.min_epsilon);
  validate(request);
  double tolerance = safety * epsilon;
  const std::vector<WPlanes> layouts =
      w_plane_choices(extent.min_w, extent.max_w, lowest_n(geometry), tolerance);
  ImagingPlan trial{.geometry = geometry,
                    .extent = extent,
                    .epsilon = epsilon,
                    .lookup = request.lookup,
                    .oversampling = request.oversampling,
                    .by_hand = request.by_hand(),
                    .bin_cap = request.bin_cap};
  if (trial.lookup == KernelLookup::native && trial.oversampling > 0)
    trial.lookup = KernelLookup::linear;
  if (trial.oversampling == 0 &&
      (trial.lookup == KernelLookup::nearest || trial.lookup == KernelLookup::linear))
    trial.oversampling = max_oversampling;
  const std::vector<GridChoice> grids = grid_choices(trial, request, model, tolerance);

  double min_error = std::numeric_limits<double>::infinity();
  for (const GridChoice& grid : grids) {
    for (const WPlanes& planes : layouts)
      min_error = std::min(min_error, total_error(grid, planes, model));
  }
  if (request.by_hand() && min_error > tolerance) {
    if (!layouts.empty() && min_error > max_error_by_hand) {
      throw UsageError(
          "this kernel's taper vanishes inside the image, so it cannot be corrected; use a smaller "
          "--support or a larger --padding");
    }
    tolerance = 1.2 * min_error;
  }

  ImagingPlan best;
  double best_cost = std::numeric_limits<double>::infinity();
  for (const GridChoice& grid : grids) {
    std::tie(trial.grid_width, trial.grid_height, trial.kernel) =
        std::tie(grid.width, grid.height, grid.uv.kernel);
    for (const WPlanes& planes : layouts) {
      trial.predicted_error = total_error(grid, planes, model);
      if (trial.predicted_error > tolerance) continue;
      trial.planes = planes;
      // Of two plans that cost about the same, the more exact is the better.
      const double cost = model.cost(trial) * (1 + 0.01 * trial.predicted_error / tolerance);
      if (cost < best_cost) std::tie(best, best_cost) = std::pair(trial, cost);
    }
  }
  if (std::isinf(best_cost)) {
    throw UsageError(fmt::format(
        "a field this wide, with |w| up to {:.3g} wavelengths, needs more than {} w-planes; use a "
        "smaller --size or --scale, or leave out long baselines with --maxuv-l",
        extent.max_w, max_w_planes));
  }
  return best;
}

}  // namespace uvsplat
