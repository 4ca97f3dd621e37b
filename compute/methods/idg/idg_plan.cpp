#include "compute/methods/idg/idg_plan.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <optional>

#include <fmt/core.h>

#include "compute/methods/idg/work_estimate.hpp"
#include "engine/core/error.hpp"
#include "shaders/idg/idg.h"

namespace uvsplat::idg {
namespace {

constexpr double safety = 0.85;
constexpr std::array paddings{1.25, 1.375, 1.5, 1.625, 1.75, 2.0, 2.25, 2.5, 3.0};
/// Of a subgrid's pixel, relative to the typical one.
constexpr double rounding_error = 4e-7;
/// The w-term spreads a sample this many times as far as its slope at the subgrid's edge says.
constexpr double w_spread = 1.3;
/// n − 1 must be smooth across the padded field, whose corner has this l² + m² at most.
constexpr double max_r_squared = 0.9;
/// Smaller images get the grids of this size, which have room for a subgrid.
constexpr int min_pixels = 32;
constexpr double max_screen_error = 0.03;

/// The kernel whose transform first falls to zero at about the padded field's edge.
Kernel taper_kernel(int support) {
  return make_kernel(KernelShape::semicircle, support,
                     0.5 * pi * support * std::min(0.85 + 0.0185 * support, 1.025));
}

/// At the image's corner.
double taper_error(const Kernel& kernel, double padding) {
  const double at_edge = std::sqrt(1 - 1 / (padding * padding));
  const double aliasing = 1.25 * std::exp(-0.5 * pi * kernel.support * at_edge);
  const double typical_squared = 0.5 * std::sqrt(pi / kernel.beta);
  const double gain_squared = typical_squared * at_edge * std::exp(2 * kernel.beta * (1 - at_edge));
  return std::hypot(std::sqrt(2) * aliasing, rounding_error * gain_squared);
}

double field_rad(const ImagingPlan& grid) {
  return std::max(grid.grid_width, grid.grid_height) * grid.geometry.scale_rad;
}

double corner_r_squared(const ImagingPlan& grid) {
  return std::pow(0.5 * std::hypot(grid.grid_width, grid.grid_height) * grid.geometry.scale_rad, 2);
}

/// Layers so thick that the w-term spreads a sample by `cells` at most; none if that takes too
/// many.
std::optional<WPlanes> make_layers(const ImagingPlan& grid, double cells) {
  const double slope = 0.5 * field_rad(grid) / std::sqrt(1 - corner_r_squared(grid));
  const double range = grid.extent.max_w - grid.extent.min_w;
  const double spread = w_spread * 0.5 * range * slope * field_rad(grid);
  // A hundredth of a cell is lost in the taper's own tails.
  const double count = std::max(std::ceil(spread / (cells + 0.01)), 1.0);
  if (count > max_w_planes) return {};
  return WPlanes{.min_w = grid.extent.min_w,
                 .slabs_per_w = count > 1 ? count / range : 0,
                 .slabs = static_cast<int>(count),
                 .origin_w = grid.extent.min_w + 0.5 * range / count,
                 .step_w = range / count};
}

class Planner {
 public:
  Planner(const OperatorRequest& request, const Machine& machine)
      : request_(request),
        machine_(machine),
        estimate_(request),
        trial_{.grid = {request.geometry, request.extent, request.epsilon}},
        beam_reach_(request.beam_reach()) {
    if (!request.screens) return;
    request.screens->check_image(request.geometry);
    for (const SampleSet* samples : request.samples) {
      const ScreenSteps steps = request.screens->steps_of(*samples);
      trial_.steps = {hull(trial_.steps.times, steps.times),
                      hull(trial_.steps.frequencies, steps.frequencies)};
    }
  }

  Plan plan() {
    const double epsilon = trial_.grid.epsilon;
    // With screens, half of the squared error is theirs.
    const double tolerance = safety * epsilon * (request_.screens ? std::sqrt(0.5) : 1);
    if (!request_.screens) try_paddings(tolerance, 0);
    for (double error = tolerance; request_.screens && !best_ && error < max_screen_error;
         error *= 3) {
      trial_.fit = ScreenFit::within(error, request_.screens, trial_.steps, trial_.grid.geometry,
                                     estimate_.lowest_frequency_hz());
      if (trial_.fit) try_paddings(std::max(tolerance, error / 3), error);
    }
    if (!best_) refuse();
    for (int layer = 0; layer < best_->grid.planes.count(); ++layer)
      best_->grid.planes.steps.push_back(layer);
    best_->grid.by_hand = best_->grid.predicted_error > epsilon;
    return *best_;
  }

 private:
  void try_paddings(double tolerance, double screen_error) {
    ImagingPlan& grid = trial_.grid;
    for (const auto& size :
         padded_sizes(std::max(grid.geometry.width, min_pixels),
                      std::max(grid.geometry.height, min_pixels), paddings, machine_.good_length)) {
      std::tie(grid.grid_width, grid.grid_height) = size;
      for (int support = 3; support <= max_support; ++support) {
        grid.kernel = taper_kernel(support);
        const double error = taper_error(grid.kernel, grid.padding());
        if (error > tolerance) continue;
        grid.predicted_error = std::hypot(error, screen_error);
        min_field_rad_ = std::min(min_field_rad_, field_rad(grid));
        if (corner_r_squared(grid) <= max_r_squared) try_subgrids();
        break;
      }
    }
  }

  void try_subgrids() {
    ImagingPlan& grid = trial_.grid;
    const double margin = 0.5 * (grid.kernel.support - 1) + beam_reach_ * field_rad(grid) +
                          (trial_.fit ? trial_.fit->reach_cells(grid) : 0);
    min_margin_ = std::min(min_margin_, margin);
    for (const int side : machine_.sides) {
      // A transform folds a layer at most once.
      if (3 * side / 2 > std::min(grid.grid_width, grid.grid_height)) break;

      for (int tile = static_cast<int>(side - 2 * margin); tile >= side / 8;
           tile -= 1 + side / 32) {
        const std::optional<WPlanes> layers = make_layers(grid, 0.5 * (side - tile) - margin);
        if (!layers) continue;
        std::tie(grid.planes, trial_.side, trial_.tile) = std::tie(*layers, side, tile);
        consider();
        if (layers->count() == 1) break;
      }
    }
  }

  void consider() {
    trial_.longest_run = glsl::idg_longest_run;
    trial_.work = estimate_(trial_);
    if (machine_.pads_runs) {
      const double mean = std::ceil(trial_.work.samples / trial_.work.runs - 0.2);
      trial_.longest_run = std::min(static_cast<int>(std::bit_ceil(static_cast<unsigned>(mean))),
                                    glsl::idg_longest_run);
      trial_.work = estimate_(trial_);
    }
    trial_.cost = machine_.cost(trial_);
    if (!best_ || trial_.cost < best_->cost) best_ = trial_;
  }

  [[noreturn]] void refuse() const {
    const ImagingPlan& grid = trial_.grid;
    const int max_side = machine_.sides.back();
    if (request_.screens && !trial_.fit) {
      throw UsageError(fmt::format(
          "{}: its screens are too rough for image-domain gridding, as no smooth fit across the "
          "image comes within {:g} of them; smooth them, or use a smaller --size or --scale",
          request_.screens->layout().path.string(), max_screen_error));
    }
    if (std::isinf(min_margin_)) {
      throw UsageError(fmt::format(
          "image-domain gridding pads this field to {:.3g} in direction cosines, which puts its "
          "corners at or past the horizon; use a smaller --size or --scale",
          min_field_rad_));
    }
    if (max_side - 2 * min_margin_ < max_side / 8.0) {
      throw UsageError(fmt::format(
          "the screens and beams spread a sample over {:.0f} cells, and this gridder's subgrids "
          "hold {}; use a smaller --size or --scale, or smoother screens",
          2 * min_margin_, max_side - max_side / 8));
    }
    throw UsageError(fmt::format(
        "a field this wide, with |w| up to {:.3g} wavelengths, needs more than {} w-layers; use a "
        "smaller --size or --scale, or leave out long baselines with --maxuv-l",
        grid.extent.max_w, max_w_planes));
  }

  const OperatorRequest& request_;
  const Machine& machine_;
  WorkEstimate estimate_;
  Plan trial_;
  std::optional<Plan> best_;
  double beam_reach_;
  double min_margin_ = std::numeric_limits<double>::infinity();
  double min_field_rad_ = std::numeric_limits<double>::infinity();
};

}  // namespace

Plan make_plan(const OperatorRequest& request, const Machine& machine) {
  if (request.epsilon < min_single_epsilon) {
    throw UsageError(fmt::format(
        "image-domain gridding works in 32-bit floats, which do not reach --epsilon {:g}; use {:g} "
        "or more",
        request.epsilon, min_single_epsilon));
  }
  return Planner(request, machine).plan();
}

}  // namespace uvsplat::idg
