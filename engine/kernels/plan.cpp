#include "engine/kernels/plan.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/core.h>

#include "engine/core/error.hpp"

namespace uvsplat {
namespace {

/// The estimates are of typical errors, and one data set can be a little unluckier.
constexpr double safety = 0.85;

int padded_length(int pixels, double padding, const CostModel& model) {
  int length = static_cast<int>(std::ceil(pixels * padding));
  while (!model.good_length(length)) ++length;
  return length;
}

double lowest_n(const ImageGeometry& geometry) {
  return n_minus_1(std::min(geometry.r_squared(0, 0), 1.0));
}

double total_error(const TunedKernel& uv, const WPlanes& planes, const CostModel& model) {
  const double aliasing = 2 * std::pow(uv.rms_error, 2) + std::pow(planes.error, 2);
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
  return fmt::format("support {}, {} x {} cells, {} w-plane{}", plan.kernel.support,
                     plan.grid_width, plan.grid_height, plan.planes.count(),
                     plan.planes.count() == 1 ? "" : "s");
}

void check_epsilon(double epsilon, double least_epsilon) {
  if (!(epsilon >= least_epsilon)) {
    throw UsageError(fmt::format(
        "--epsilon {:g} is beyond this gridder's precision; the smallest that it can reach is {:g}",
        epsilon, least_epsilon));
  }
  if (epsilon > greatest_epsilon) {
    throw UsageError(fmt::format("--epsilon {:g} is too loose; use a value from {:g} to {:g}",
                                 epsilon, least_epsilon, greatest_epsilon));
  }
}

ImagingPlan make_plan(const ImageGeometry& geometry, const SampleExtent& extent, double epsilon,
                      const CostModel& model) {
  check_epsilon(epsilon, model.least_epsilon);
  const double tolerance = safety * epsilon;
  const std::vector<WPlanes> choices =
      w_plane_choices(extent.min_w, extent.max_w, lowest_n(geometry), tolerance);

  ImagingPlan trial{geometry, extent, epsilon};
  ImagingPlan best;
  double best_cost = std::numeric_limits<double>::infinity();
  for (const double padding : {1.2, 1.25, 1.3, 1.375, 1.5, 1.625, 1.75, 2.0, 2.5}) {
    const std::pair size{padded_length(geometry.width, padding, model),
                         padded_length(geometry.height, padding, model)};
    if (size == std::pair(trial.grid_width, trial.grid_height)) continue;
    std::tie(trial.grid_width, trial.grid_height) = size;
    for (int support = 3; support <= model.widest_kernel; ++support) {
      const TunedKernel uv = tune_kernel(support, std::min(trial.padding(), 4.0));
      trial.kernel = uv.kernel;
      for (const WPlanes& planes : choices) {
        trial.predicted_error = total_error(uv, planes, model);
        if (trial.predicted_error > tolerance) continue;
        trial.planes = planes;
        // Of two plans that cost about the same, the more exact is the better.
        const double cost = model.cost(trial) * (1 + 0.01 * trial.predicted_error / tolerance);
        if (cost < best_cost) std::tie(best, best_cost) = std::pair(trial, cost);
      }
      if (uv.rms_error < tolerance / 8) break;
    }
  }
  if (std::isinf(best_cost)) {
    throw UsageError(fmt::format(
        "a field this wide, with |w| up to {:.3g} wavelengths, needs more than {} w-planes; use a "
        "smaller --size or --scale, or leave out long baselines with --maxuv-l",
        extent.max_w, most_w_planes));
  }
  return best;
}

}  // namespace uvsplat
