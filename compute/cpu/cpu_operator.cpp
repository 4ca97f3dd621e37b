#include "compute/cpu/cpu_operator.hpp"

#include <cmath>

#include "compute/cpu/cpu_gridder.hpp"
#include "compute/cpu/cpu_transform.hpp"
#include "compute/cpu/polynomials.hpp"
#include "compute/cpu/tile_kernels.hpp"
#include "compute/fftw_plan.hpp"
#include "compute/methods/stacking/w_stacking.hpp"

namespace uvsplat::cpu {
namespace {

/// Whether the polynomials of the planes' weights would round away a part of the epsilon.
bool loses_digits(const ImagingPlan& plan) {
  constexpr int surely_safe = 5;
  const WPlanes& planes = plan.planes;
  if (planes.kernel || planes.touched <= surely_safe) return false;
  // The planner tries each layout of planes with many grids.
  thread_local std::array<std::tuple<double, double, double>, 32> remembered;
  auto& [phase, epsilon, gain] = remembered.at(planes.touched);
  if (phase != planes.slab_phase() || epsilon != plan.epsilon) {
    std::tie(phase, epsilon) = std::pair(planes.slab_phase(), plan.epsilon);
    gain = rounding_gain(fit_plane_weights(planes, epsilon));
  }
  return gain * (epsilon < min_single_epsilon ? 1e-16 : 3e-8) > epsilon / 4;
}

/// Nanoseconds of one core with AVX-512. Only the ratios matter, so the threads do not count, and
/// neither does the plan depend on them.
double cost(const ImagingPlan& plan) {
  const int support = plan.kernel.support;
  const int vectors = support * (support / 2 + 1);
  const double sample_ns = plan.planes.passes_per_sample(tile_slots) * (6 + 0.3 * vectors);
  const double points =
      plan.span_u() * plan.grid_height + 1.0 * plan.geometry.height * plan.grid_width;
  const double plane_ns = 2.0 * points + 2.5 * plan.span_u() * plan.span_v() + 1e4;
  const double time =
      static_cast<double>(plan.extent.count) * sample_ns + plan.planes.count() * plane_ns;
  // Such planes then give way to those of a kernel along w.
  return loses_digits(plan) ? 1e3 * time : time;
}

double bytes(const ImagingPlan& plan) {
  const double cell = plan.epsilon < min_single_epsilon ? 16 : 8;
  // The PSF takes the slots that one or two planes leave.
  const int planes = plan.planes.count();
  const int slots = 2 * planes <= tile_slots ? 2 * planes : std::min(planes, tile_slots);
  const double cells = plan.span_u() * (slots * plan.span_v() + plan.geometry.height);
  return cell * (cells + static_cast<double>(plan.geometry.pixels()) / 8) +
         (14 + cell) * static_cast<double>(plan.extent.count);
}

}  // namespace

std::unique_ptr<MeasurementOperator> make_operator(const ImagingPlan& plan,
                                                   const SampleSet& samples,
                                                   const RunContext& context) {
  const auto make =
      plan.epsilon < min_single_epsilon ? make_transform<double> : make_transform<float>;
  return make_w_stacking(plan.planes.count(), make_gridder(plan, samples, context), make(plan));
}

CostModel cost_model(double epsilon) {
  const bool single = epsilon >= min_single_epsilon;
  return {.min_epsilon = min_epsilon,
          .rounding_error = single ? 1.5e-7 : 1e-15,
          .lookup_error = single ? 2e-7 : 1e-13,
          .good_length = is_fftw_length,
          .cost = cost,
          .bytes = bytes};
}

}  // namespace uvsplat::cpu
