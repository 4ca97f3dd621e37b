#include "engine/ops/kernels/w_planes.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numeric>

#include <Eigen/LU>

#include "engine/core/units.hpp"
#include "engine/ops/kernels/interpolated_planes.hpp"
#include "engine/ops/kernels/kernel_tuning.hpp"

namespace uvsplat {
namespace {

constexpr int max_interpolated = 16;
constexpr int max_kernel_support = 15;

double chebyshev_node(int index, int count) {
  return -std::cos(pi * (index + 0.5) / count);
}

/// The weights that reproduce exp(−2πi w n) exactly at the Chebyshev nodes of n. Those come in
/// opposite pairs, so matching cos + sin matches both, and the weights are real.
std::vector<std::vector<double>> interpolation_weights(const WPlanes& planes,
                                                       std::span<const double> places) {
  const int count = planes.touched;
  if (count == 1) return {places.size(), std::vector{1.0}};
  const auto response = [&](double w, int node) {
    const double phase =
        2 * pi * (w - planes.origin_w) * planes.n_centre * chebyshev_node(node, count);
    return std::cos(phase) + std::sin(phase);
  };
  Eigen::MatrixXd system(count, count);
  for (int node = 0; node < count; ++node) {
    for (int plane = 0; plane < count; ++plane)
      system(node, plane) = response(planes.w(plane), node);
  }
  const Eigen::PartialPivLU<Eigen::MatrixXd> solver(system);
  std::vector<std::vector<double>> table;
  Eigen::VectorXd wanted(count);
  for (const double place : places) {
    const double w = planes.min_w + place / planes.slabs_per_w;
    for (int node = 0; node < count; ++node) wanted[node] = response(w, node);
    const Eigen::VectorXd weights = solver.solve(wanted);
    table.emplace_back(weights.begin(), weights.end());
  }
  return table;
}

void assess_interpolation(WPlanes& planes, double range) {
  constexpr int rows = 33;
  constexpr int pixels = 16;
  const auto table = planes.tabulate_weights(rows);
  for (int row = 0; row < rows; ++row) {
    const std::vector<double>& weights = table[row];
    const double w = planes.min_w + range * row / (rows - 1);
    for (int pixel = 0; pixel <= pixels; ++pixel) {
      const double n = planes.n_centre * std::sin(0.5 * pi * pixel / pixels);
      std::complex<double> sum = 0;
      for (int p = 0; p < planes.touched; ++p) {
        sum += weights[p] * std::polar(1.0, 2 * pi * (w - planes.w(p)) * n);
      }
      planes.error = std::max(planes.error, std::abs(sum - 1.0));
    }
    const double energy = std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0);
    planes.noise_gain = std::max(planes.noise_gain, std::sqrt(energy));
  }
}

WPlanes convolved(WPlanes planes, double range, int slabs, const TunedKernel& tuned) {
  planes.slabs = slabs;
  planes.slabs_per_w = slabs / range;
  planes.touched = tuned.kernel.support;
  planes.kernel = tuned.kernel;
  planes.step_w = range / slabs;
  planes.origin_w = planes.min_w + tuned.kernel.start(0) * planes.step_w;
  planes.steps.resize(planes.count());
  std::iota(planes.steps.begin(), planes.steps.end(), 0);
  // Many samples share a w near zero, so their errors do not average over a slab.
  planes.error = tuned.max_error;
  planes.noise_gain = tuned.noise_gain;
  return planes;
}

}  // namespace

std::vector<std::vector<double>> WPlanes::weights_at(std::span<const double> places) const {
  if (!kernel) return interpolation_weights(*this, places);
  std::vector<std::vector<double>> table(places.size(), std::vector<double>(touched));
  for (std::size_t row = 0; row < places.size(); ++row) {
    for (int p = 0; p < touched; ++p) table[row][p] = kernel->tap(p, places[row]);
  }
  return table;
}

std::vector<std::vector<double>> WPlanes::tabulate_weights(int rows) const {
  std::vector<double> places(rows);
  for (int row = 0; row < rows; ++row) places[row] = row / (rows - 1.0);
  return weights_at(places);
}

WPlanes interpolated_planes(WPlanes planes, double range, int count) {
  constexpr int steps_to_edge = 256;
  planes.touched = count;
  planes.slabs_per_w = range > 0 ? 1 / range : 0;
  planes.origin_w = planes.min_w + range / 2;
  planes.step_w = range / 2 / steps_to_edge;
  for (int p = 0; p < count; ++p) {
    planes.steps.push_back(static_cast<int>(std::lround(steps_to_edge * chebyshev_node(p, count))));
  }
  assess_interpolation(planes, range);
  return planes;
}

std::vector<WPlanes> w_plane_choices(double min_w, double max_w, double lowest_n,
                                     double tolerance) {
  const WPlanes base{.n_centre = lowest_n / 2, .min_w = min_w};
  const double range = max_w - min_w;
  const double nyquist_slabs = range * -lowest_n;
  // More planes than reach this error would only add cost.
  const double ample = tolerance / 8;
  std::vector<WPlanes> choices;

  for (int count = static_cast<int>(std::min(nyquist_slabs, 1e6)) + 1; count <= max_interpolated;
       ++count) {
    const WPlanes planes = interpolated_planes(base, range, count);
    if (planes.error <= tolerance) choices.push_back(planes);
    if (planes.error <= ample) break;
  }
  if (nyquist_slabs < 0.5) return choices;

  int last_slabs = 0;
  for (const double padding : {1.15, 1.25, 1.35, 1.5, 1.75, 2.0, 2.5}) {
    if (nyquist_slabs * padding + max_kernel_support > max_w_planes) break;
    const int slabs = static_cast<int>(std::ceil(nyquist_slabs * padding));
    if (slabs == last_slabs) continue;
    last_slabs = slabs;
    for (int support = 3; support <= max_kernel_support; ++support) {
      const TunedKernel tuned = tune_kernel(support, slabs / nyquist_slabs);
      if (tuned.max_error <= tolerance) choices.push_back(convolved(base, range, slabs, tuned));
      if (tuned.max_error <= ample) break;
    }
  }
  return choices;
}

}  // namespace uvsplat
