#include "compute/methods/projection/projection_planner.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/ops/kernels/kernel_tuning.hpp"

namespace uvsplat::projection {
namespace {

constexpr double safety = 0.85;
constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double max_error_by_hand = 100;
constexpr int max_width = 1020;
constexpr int max_slabs = 1 << 20;
constexpr int default_nearest_entries = 8;
/// A plan is for a dirty image, a PSF and at least one prediction.
constexpr double passes_per_setup = 3;

void check_options(const ProjectionRequest& request) {
  const KernelRequest& kernel = request.kernel;
  validate(kernel);
  if (kernel.lookup == KernelLookup::analytic) {
    throw UsageError(
        "a projection kernel has no formula; use --kernel-lookup linear or nearest, or leave it "
        "out");
  }
  if (kernel.bin_cap > 0) throw UsageError("--bin-cap does not work with projection; leave it out");
  const KernelShape shape = kernel.shape.value_or(KernelShape::semicircle);
  if (shape != KernelShape::semicircle && shape != KernelShape::kaiser_bessel &&
      shape != KernelShape::spheroidal) {
    throw UsageError(
        fmt::format("projection needs a taper that ends, and that of --kernel {} does not; use es, "
                    "kaiser-bessel or spheroidal",
                    name_of(shape).name));
  }
  if (request.epsilon < min_single_epsilon) {
    throw UsageError(
        fmt::format("--epsilon {:g} is beyond the precision of projection; the smallest that it "
                    "can reach is {:g}",
                    request.epsilon, min_single_epsilon));
  }
  check_epsilon(request.epsilon, min_single_epsilon);
}

double in_quadrature(double whole, double part) {
  return std::sqrt(std::max(whole * whole - part * part, 0.0));
}

class Planner {
 public:
  Planner(const ProjectionRequest& request, const CostModel& transform,
          const ConvolverModel& convolver)
      : request_(request),
        transform_(transform),
        convolver_(convolver),
        tolerance_(safety * request.epsilon),
        lowest_n_(lowest_n(request.geometry)) {
    if (request.stacked) {
      stacks_ =
          w_plane_choices(request.extent.min_w, request.extent.max_w, lowest_n_, 0.4 * tolerance_);
    }
    std::vector paddings{1.2, 1.25, 1.3, 1.375, 1.5, 1.75, 2.0, 2.5};
    if (request.kernel.padding > 0) paddings = {request.kernel.padding};
    ImagingPlan grid{.geometry = request.geometry,
                     .extent = request.extent,
                     .epsilon = request.epsilon,
                     .lookup = request.kernel.lookup == KernelLookup::nearest
                                   ? KernelLookup::nearest
                                   : KernelLookup::linear,
                     .by_hand = request.kernel.by_hand() || request.tables.w_planes > 0};
    for (const auto& size : padded_sizes(request.geometry.width, request.geometry.height, paddings,
                                         transform.good_length)) {
      std::tie(grid.grid_width, grid.grid_height) = size;
      try_grid(grid);
    }
  }

  /// Of the plans that fit: the cheapest within the epsilon, or by hand, about the most exact.
  std::optional<PricedPlan> best() const {
    double tolerance = tolerance_;
    if (request_.kernel.by_hand() || request_.tables.w_planes > 0) {
      double least = infinity;
      for (const ProjectionPlan& plan : plans_) least = std::min(least, plan.grid.predicted_error);
      if (least > tolerance) tolerance = 1.2 * least;
    }
    std::optional<PricedPlan> best;
    const auto total = [](const PricedPlan& one) {
      return passes_per_setup * one.cost + one.setup_cost;
    };
    for (const ProjectionPlan& plan : plans_) {
      if (plan.grid.predicted_error > tolerance || !shortfall(plan).empty()) continue;
      const PricedPlan priced = price(plan, request_, transform_, convolver_);
      if (!best || total(priced) < total(*best)) best = priced;
    }
    return best;
  }

  /// Why even the most modest plan does not fit; empty if there is no plan at all.
  std::string obstacle() const {
    const auto size = [&](const ProjectionPlan& plan) {
      return std::pair(plan.grid.predicted_error > tolerance_, plan.slab_bytes());
    };
    return plans_.empty() ? "" : shortfall(*std::ranges::min_element(plans_, {}, size));
  }

  bool near_horizon() const { return near_horizon_; }

 private:
  void try_grid(const ImagingPlan& grid) {
    const int fixed = request_.kernel.support;
    for (int support = fixed > 0 ? fixed : 3; support <= (fixed > 0 ? fixed : max_support);
         ++support) {
      const TunedKernel taper =
          tune_kernel(support, std::min(grid.padding(), max_padding),
                      request_.kernel.shape.value_or(KernelShape::semicircle));
      // Cutting off a widened kernel's tails adds about half as much again to the aliasing.
      const double error =
          std::hypot(1.5 * std::sqrt(2) * taper.rms_error,
                     2 * transform_.rounding_error * std::pow(taper.noise_gain, 2));
      const bool last = fixed > 0 || taper.rms_error < tolerance_ / 10;
      if (error < max_error_by_hand && (error < 0.8 * tolerance_ || last)) {
        ProjectionPlan plan{.grid = grid};
        plan.grid.kernel = taper.kernel;
        plan.grid.predicted_error = error;
        request_.stacked ? try_stacks(plan) : try_centres(plan);
      }
      if (last) break;
    }
  }

  void try_stacks(const ProjectionPlan& base) {
    for (const WPlanes& planes : stacks_) {
      ProjectionPlan plan = base;
      plan.grid.planes = planes;
      plan.grid.predicted_error =
          std::hypot(base.grid.predicted_error * planes.noise_gain, planes.error);
      choose_oversampling(plan, 1);
      add(plan);
    }
  }

  /// The image's own screen takes out one w. The mean makes most kernels narrow, and the middle of
  /// the range makes the tables small.
  void try_centres(ProjectionPlan base) {
    const SampleExtent& extent = request_.extent;
    base.grid.planes = {.n_centre = lowest_n_ / 2, .min_w = extent.min_w, .steps = {0}};
    if (extent.max_w > extent.min_w && !set_widening(base)) return;
    const std::vector<double>& w = request_.typical_w;
    const double mean = std::reduce(w.begin(), w.end()) / static_cast<double>(w.size());
    std::vector centres{mean, (extent.min_w + extent.max_w) / 2};
    if (request_.tables.w_planes > 0) centres = {0};
    for (const double centre : centres) {
      ProjectionPlan plan = base;
      plan.centre_w = plan.grid.planes.origin_w = centre;
      // The tables grow as the inverse of the error along u and v, and as the root of that along w.
      choose_oversampling(plan, std::sqrt(2.0 / 3));
      if (space_planes(plan)) add(plan);
    }
  }

  /// A kernel reaches as far as its screen's phase is steep, and that is most at the taper's end.
  bool set_widening(ProjectionPlan& plan) {
    const double across = -plan.grid.cells_per_u();
    const double up = plan.grid.cells_per_v();
    if (std::pow(plan.band() * std::hypot(across, up), 2) > 0.9) {
      near_horizon_ = true;
      return false;
    }
    const double field = std::max(across, up);
    const double l = plan.band() * field;
    const double m = (1 - plan.band()) * std::min(across, up);
    plan.cells_per_w = 2 * l * field / std::sqrt(1 - l * l - m * m);
    return true;
  }

  /// What the plan may still spend. A choice by hand may have spent all, and then the rest matches.
  double spare_error(const ProjectionPlan& plan) const {
    const double spent = plan.grid.predicted_error;
    return spent < 0.95 * tolerance_ ? 0.999 * in_quadrature(tolerance_, spent) : 0.4 * spent;
  }

  /// The error of a look-up that is out by up to half a step, over which the phase turns so far.
  double rounded_error(const ProjectionPlan& plan, double radians) const {
    const double coarse = convolver_.coarse_filter ? 1 / 256.0 : 0;
    return radians / std::sqrt(12) * (plan.interpolates() ? coarse : 1);
  }

  void choose_oversampling(ProjectionPlan& plan, double share) const {
    const auto error = [&](int entries) {
      const double cycles = 0.5 / (plan.grid.padding() * entries);
      // The screens undo interpolation's mean dimming, which leaves its aliases.
      const double aliases = plan.interpolates() ? 1.5 * cycles * cycles : 0;
      return std::sqrt(2) * std::hypot(aliases, rounded_error(plan, 2 * pi * cycles));
    };
    int entries = request_.kernel.oversampling;
    if (entries == 0 && !plan.interpolates()) entries = default_nearest_entries;
    if (entries == 0) {
      const double allowed = share * spare_error(plan);
      entries = 2;
      while (entries < max_oversampling && error(entries) > allowed) entries += 1 + entries / 32;
    }
    plan.grid.oversampling = std::min(entries, max_oversampling);
    plan.grid.predicted_error =
        std::hypot(plan.grid.predicted_error, error(plan.grid.oversampling));
  }

  bool space_planes(ProjectionPlan& plan) const {
    const double range =
        std::max(request_.extent.max_w - plan.centre_w, plan.centre_w - request_.extent.min_w);
    const double radians = 2 * pi * range * -plan.grid.planes.n_centre;
    const auto error = [&](double steps) {
      const double step = radians / steps;
      return std::hypot(plan.interpolates() ? step * step / 16 : 0, rounded_error(plan, step));
    };
    const double allowed = spare_error(plan);
    double left = radians;
    if (radians > allowed) {
      int steps = std::max(request_.tables.w_planes - 1, 1);
      while (request_.tables.w_planes == 0 && error(steps) > allowed) {
        steps += 1 + steps / 64;
        if (steps > max_slabs) return false;
      }
      plan.step_w = range / steps;
      plan.slabs = plan.interpolates() ? steps : steps + 1;
      left = error(steps);
    }
    plan.grid.predicted_error = std::hypot(plan.grid.predicted_error, left);
    return true;
  }

  void add(ProjectionPlan plan) {
    plan.even = request_.patterns == 0;
    plan.widest = plan.width(plan.slabs - 1, request_.reach_wavelengths);
    if (request_.tables.width > 0) {
      if (plan.widest > request_.tables.width) return;
      plan.widest = plan.fixed_width = request_.tables.width;
    }
    plan.cache_bytes = request_.kernel_memory_bytes;
    // A set repeats its neighbour's first plane, so it should have several.
    plan.max_set_bytes =
        std::min({std::max(convolver_.good_set_bytes, 4 * plan.slab_bytes()),
                  2 * convolver_.max_plane_bytes, request_.kernel_memory_bytes / 4});
    plans_.push_back(std::move(plan));
  }

  std::string shortfall(const ProjectionPlan& plan) const {
    const auto kernel = [&](const std::string& trouble) {
      return fmt::format("the widest kernel spans {} cells with {} entries a cell, {}", plan.widest,
                         plan.grid.oversampling, trouble);
    };
    if (plan.slab_bytes() > request_.kernel_memory_bytes) {
      return kernel(fmt::format("which takes {}, and --kernel-memory allows {}",
                                format_bytes(plan.slab_bytes()),
                                format_bytes(request_.kernel_memory_bytes)));
    }
    if (plan.widest > max_width) return kernel(fmt::format("and the most is {} cells", max_width));
    const int side = KernelSet{.width = plan.widest}.half() * plan.grid.oversampling + 1;
    if (side > convolver_.max_table_side) {
      return kernel(fmt::format("which takes a texture {} wide, and the device allows {}", side,
                                convolver_.max_table_side));
    }
    if (plan.plane_bytes(plan.widest) <= convolver_.max_plane_bytes) return {};
    return kernel(fmt::format("which takes {} in one piece, and the device allows {}",
                              format_bytes(plan.plane_bytes(plan.widest)),
                              format_bytes(convolver_.max_plane_bytes)));
  }

  const ProjectionRequest& request_;
  const CostModel& transform_;
  const ConvolverModel& convolver_;
  double tolerance_;
  double lowest_n_;
  std::vector<WPlanes> stacks_;
  std::vector<ProjectionPlan> plans_;
  bool near_horizon_ = false;
};

/// The least of the usual epsilons that has a plan, as a cure; or empty.
std::string looser_epsilon(ProjectionRequest request, const CostModel& transform,
                           const ConvolverModel& convolver) {
  const double asked = request.epsilon;
  for (const double epsilon : {3e-5, 1e-4, 3e-4, 1e-3, 3e-3, 1e-2}) {
    request.epsilon = epsilon;
    if (epsilon > asked && Planner(request, transform, convolver).best())
      return fmt::format("; it can reach --epsilon {:g}", epsilon);
  }
  return {};
}

}  // namespace

PricedPlan plan_kernels(const ProjectionRequest& request, const CostModel& transform,
                        const ConvolverModel& convolver) {
  check_options(request);
  const Planner planner(request, transform, convolver);
  if (const std::optional<PricedPlan> best = planner.best()) return *best;
  const std::string cure = looser_epsilon(request, transform, convolver);
  if (const std::string obstacle = planner.obstacle(); !obstacle.empty())
    throw ResourceError(fmt::format("with projection, {}{}", obstacle, cure));
  if (planner.near_horizon()) {
    throw UsageError(
        "the field and its padding near the horizon, where a W-projection kernel has no end; use a "
        "smaller --size or --scale");
  }
  if (request.tables.width > 0) {
    throw UsageError(
        fmt::format("these samples need kernels more than {} cells wide", request.tables.width));
  }
  throw UsageError(fmt::format(
      "no projection kernel reaches --epsilon {:g} on this field, with |w| up to {:.3g} "
      "wavelengths{}",
      request.epsilon, request.extent.max_w,
      request.kernel.by_hand() ? "; use a smaller --support or a larger --padding" : cure));
}

}  // namespace uvsplat::projection
