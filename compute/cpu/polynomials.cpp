#include "compute/cpu/polynomials.hpp"

#include <cmath>

#include "engine/core/units.hpp"

namespace uvsplat::cpu {
namespace {

std::vector<double> chebyshev_places(int degree) {
  std::vector<double> places(degree + 1);
  for (int i = 0; i <= degree; ++i) places[i] = 0.5 + 0.5 * std::cos(pi * (i + 0.5) / (degree + 1));
  return places;
}

/// The polynomials through `values`, which has a row of all the functions for each of `places`.
Polynomials interpolate(const std::vector<double>& places,
                        const std::vector<std::vector<double>>& values) {
  const int terms = static_cast<int>(places.size());
  Polynomials result{terms - 1, static_cast<int>(values.front().size())};
  const auto x = [&](int i) { return 2.0L * places[i] - 1; };
  for (int function = 0; function < result.count; ++function) {
    // Björck and Pereyra's algorithm: divided differences, multiplied out in place.
    std::vector<long double> c(terms);
    for (int i = 0; i < terms; ++i) c[i] = values[i][function];
    for (int order = 1; order < terms; ++order) {
      for (int i = terms - 1; i >= order; --i) c[i] = (c[i] - c[i - 1]) / (x(i) - x(i - order));
    }
    for (int node = terms - 2; node >= 0; --node) {
      for (int i = node; i < terms - 1; ++i) c[i] -= x(node) * c[i + 1];
    }
    result.coefficients.insert(result.coefficients.end(), c.rbegin(), c.rend());
  }
  return result;
}

}  // namespace

Polynomials fit_kernel(const Kernel& kernel) {
  const std::vector<double> places = chebyshev_places(kernel_degree(kernel.support));
  std::vector<std::vector<double>> values(places.size(), std::vector<double>(kernel.support));
  for (std::size_t i = 0; i < places.size(); ++i) {
    for (int tap = 0; tap < kernel.support; ++tap) values[i][tap] = kernel.tap(tap, places[i]);
  }
  return interpolate(places, values);
}

Polynomials fit_plane_weights(const WPlanes& planes, double epsilon) {
  if (planes.kernel) return fit_kernel(*planes.kernel);
  // The weights are sums of sinusoids, whose Chebyshev series fall off as (c/2)ᵏ/k!.
  const double half_c = planes.slab_phase() / 4;
  int degree = 0;
  for (double next_term = 2 * half_c; next_term > epsilon / 50;)
    next_term *= half_c / (++degree + 1);
  const std::vector<double> places = chebyshev_places(std::max(degree, planes.touched - 1));
  return interpolate(places, planes.weights_at(places));
}

double rounding_gain(const Polynomials& polynomials) {
  double gain = 0;
  for (int function = 0; function < polynomials.count; ++function) {
    double sum = 0;
    for (int term = 0; term <= polynomials.degree; ++term)
      sum += std::abs(polynomials.coefficient(function, term));
    gain = std::hypot(gain, sum);
  }
  return gain;
}

}  // namespace uvsplat::cpu
