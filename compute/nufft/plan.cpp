#include "compute/nufft/plan.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include <fmt/format.h>

#include "engine/core/error.hpp"
#include "engine/ops/kernels/kernel_request.hpp"
#include "engine/ops/kernels/kernel_tuning.hpp"

namespace uvsplat::nufft {
namespace {

/// The estimates are of typical errors, and one data set can be a little unluckier.
constexpr double safety = 0.85;
constexpr double infinity = std::numeric_limits<double>::infinity();

std::vector<int> padded_grid(const std::vector<int>& shape, double padding, const Prices& prices) {
  std::vector<int> grid;
  for (const int side : shape) {
    int length = static_cast<int>(std::ceil(side * padding));
    while (!prices.good_length(length)) ++length;
    grid.push_back(length);
  }
  return grid;
}

double min_padding(const Plan& plan) {
  double least = max_padding;
  for (int axis = 0; axis < plan.axes(); ++axis)
    least = std::min(least, 1.0 * plan.grid[axis] / plan.request.shape[axis]);
  return least;
}

/// The root mean square of the correction across the image, over its value at the edge.
double mean_over_edge(const Kernel& kernel, double padding) {
  constexpr int places = 32;
  const Taper taper(kernel);
  double sum = 0;
  for (int i = 0; i < places; ++i) sum += std::pow(taper(0.5 / padding * (i + 0.5) / places), -2);
  return taper(0.5 / padding) * std::sqrt(sum / places);
}

/// `gain` is how much the correction along one axis magnifies noise.
double total_error(const TunedKernel& tuned, double gain, int axes, const Prices& prices) {
  // Points often share their place in a cell, so their errors do not average over it.
  const double each_axis = std::hypot(tuned.max_error, prices.lookup_error * gain);
  return std::hypot(std::sqrt(axes) * each_axis, prices.rounding_error * std::pow(gain, axes));
}

}  // namespace

std::vector<double> Plan::correction(int axis) const {
  const Taper taper(kernel);
  const int side = request.shape[axis];
  const int centre = side / 2;
  std::vector<double> factors(side);
  for (int i = 0; i < side; ++i) {
    factors[i] = i > centre ? factors[2 * centre - i] : 1 / taper(1.0 * (centre - i) / grid[axis]);
  }
  return factors;
}

Plan make_plan(const Request& request, const Prices& prices) {
  std::vector paddings{1.25, 1.375, 1.5, 1.75, 2.0, 2.5};
  if (request.padding > 0) paddings = {request.padding};
  const double tolerance = safety * request.epsilon;
  const auto shortfall = [&](const Plan& plan) {
    return std::pair(std::max(plan.even_error, tolerance), plan.corner_error);
  };
  Plan trial{request};
  Plan best{.request = request, .corner_error = infinity, .even_error = infinity};
  double best_cost = infinity;
  for (const double wanted : paddings) {
    const std::vector<int> grid = padded_grid(request.shape, wanted, prices);
    if (grid == trial.grid) continue;
    trial.grid = grid;
    const double padding = min_padding(trial);
    for (int support = 2; support <= max_support; ++support) {
      const TunedKernel tuned = tune_kernel(support, padding, request.kernel);
      if (!std::isfinite(tuned.rms_error)) continue;
      trial.kernel = tuned.kernel;
      trial.corner_error = total_error(tuned, tuned.noise_gain, trial.axes(), prices);
      trial.even_error = total_error(
          tuned, tuned.noise_gain * mean_over_edge(tuned.kernel, padding), trial.axes(), prices);
      if (trial.corner_error <= tolerance) {
        const double cost = prices.cost(trial);
        if (cost < best_cost) std::tie(best, best_cost) = std::pair(trial, cost);
        break;
      }
      if (std::isinf(best_cost) && shortfall(trial) < shortfall(best)) best = trial;
    }
  }
  return best;
}

void check_reached(const Plan& plan) {
  if (plan.even_error <= plan.request.epsilon) return;
  throw UsageError(fmt::format(
      "epsilon {:g} is out of reach of this kernel and padding, whose least error is {:.1e}; use a "
      "larger epsilon or padding, or another kernel",
      plan.request.epsilon, plan.even_error));
}

std::string describe(const Plan& plan) {
  std::string line = fmt::format("{} kernel, support {}, {} cells", name_of(plan.kernel.shape).name,
                                 plan.kernel.support, describe(plan.grid));
  if (plan.corner_error > plan.request.epsilon)
    line += fmt::format(", error up to {:.0e} in the corners", plan.corner_error);
  return line;
}

std::string describe(const std::vector<int>& sides) {
  return fmt::format("{}", fmt::join(sides, " x "));
}

double volume(const std::vector<int>& sides) {
  return std::accumulate(sides.begin(), sides.end(), 1.0, std::multiplies());
}

}  // namespace uvsplat::nufft
