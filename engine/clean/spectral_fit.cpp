#include "engine/clean/spectral_fit.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace uvsplat {

std::vector<double> polynomial_projection(std::span<const double> frequencies_hz,
                                          std::span<const double> weights, int terms) {
  const std::size_t count = frequencies_hz.size();
  if (terms == 0 || std::cmp_greater_equal(terms, count)) return {};
  const auto dot = [&](const std::vector<double>& a, const std::vector<double>& b) {
    double sum = 0;
    for (std::size_t i = 0; i < count; ++i) sum += weights[i] * a[i] * b[i];
    return sum;
  };
  // Polynomials that are orthonormal under the weights, as plain powers are nearly dependent.
  const auto [lowest, highest] = std::ranges::minmax(frequencies_hz);
  std::vector<std::vector<double>> basis;
  std::vector<double> projection(count * count);
  for (std::vector next(count, 1.0); std::cmp_less(basis.size(), terms);) {
    for (const std::vector<double>& earlier : basis) {
      const double shared = dot(next, earlier);
      for (std::size_t i = 0; i < count; ++i) next[i] -= shared * earlier[i];
    }
    const double length = std::sqrt(dot(next, next));
    for (double& value : next) value /= length;
    for (std::size_t i = 0; i < projection.size(); ++i)
      projection[i] += next[i / count] * next[i % count] * weights[i % count];
    basis.push_back(next);
    for (std::size_t i = 0; i < count; ++i)
      next[i] *= (frequencies_hz[i] - lowest) / (highest - lowest);
  }
  return projection;
}

}  // namespace uvsplat
