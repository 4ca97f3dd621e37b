#include "engine/clean/spectral_fit.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

namespace uvsplat {

PolynomialFit::PolynomialFit(const std::valarray<double>& places, std::vector<double> weights,
                             int terms)
    : weights_(std::move(weights)) {
  std::set<double> distinct;
  for (std::size_t i = 0; i < places.size(); ++i) {
    if (weights_[i] > 0) distinct.insert(places[i]);
  }
  const std::size_t count = std::min<std::size_t>(terms, distinct.size());
  if (count == 0) return;
  Polynomial next{std::valarray(1.0, places.size()), std::valarray(0.0, count)};
  next.coefficients[0] = 1;
  while (basis_.size() < count) {
    for (const Polynomial& known : basis_) {
      const double along = dot(next.values, known.values);
      next.values -= along * known.values;
      next.coefficients -= along * known.coefficients;
    }
    const double norm = std::sqrt(dot(next.values, next.values));
    next.values /= norm;
    next.coefficients /= norm;
    basis_.push_back(next);
    next = {next.values * places, next.coefficients.shift(-1)};
  }
}

double PolynomialFit::dot(std::span<const double> a, std::span<const double> b) const {
  double sum = 0;
  for (std::size_t i = 0; i < weights_.size(); ++i) {
    if (weights_[i] > 0) sum += weights_[i] * a[i] * b[i];
  }
  return sum;
}

std::vector<double> PolynomialFit::coefficients(const std::vector<double>& values) const {
  std::valarray<double> sum(basis_.size());
  for (const Polynomial& known : basis_) sum += dot(values, known.values) * known.coefficients;
  return {std::begin(sum), std::end(sum)};
}

std::vector<double> PolynomialFit::projection() const {
  const std::size_t count = weights_.size();
  std::vector<double> matrix(count * count);
  for (const Polynomial& known : basis_) {
    for (std::size_t i = 0; i < matrix.size(); ++i)
      matrix[i] += known.values[i / count] * known.values[i % count] * weights_[i % count];
  }
  return matrix;
}

std::vector<double> polynomial_projection(std::span<const double> frequencies_hz,
                                          std::span<const double> weights, int terms) {
  if (terms == 0 || std::cmp_greater_equal(terms, frequencies_hz.size())) return {};
  const std::valarray<double> hz(frequencies_hz.data(), frequencies_hz.size());
  return PolynomialFit((hz - hz.min()) / (hz.max() - hz.min()), {weights.begin(), weights.end()},
                       terms)
      .projection();
}

}  // namespace uvsplat
