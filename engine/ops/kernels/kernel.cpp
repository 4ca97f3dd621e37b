#include "engine/ops/kernels/kernel.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "engine/core/units.hpp"

namespace uvsplat {
namespace {

constexpr auto names = std::to_array<KernelName>({
    {KernelShape::semicircle, "es", "exponential of semicircle"},
    {KernelShape::kaiser_bessel, "kaiser-bessel", "Kaiser-Bessel, with Beatty's parameter"},
    {KernelShape::spheroidal, "spheroidal", "prolate spheroidal"},
    {KernelShape::gaussian, "gaussian", "Gaussian"},
    {KernelShape::gaussian_jinc, "gaussian-jinc", "Gaussian times jinc"},
    {KernelShape::box, "box", "box"},
});

constexpr int max_terms = 100;

std::vector<double> bessel_i0_series(double beta) {
  std::vector<double> series{1};
  for (int k = 1; k < max_terms; ++k) series.push_back(series.back() * std::pow(beta / (2 * k), 2));
  return series;
}

/// 2J₁(z)/z about its first zero j, by the multiplication theorem: the terms are (j/2)ᵏ Jₖ₊₁(j)/k!.
std::vector<double> jinc_series() {
  constexpr double first_zero = 3.8317059702075123;
  std::vector<double> series{0};
  double factor = 1;
  for (int k = 1; k < 20; ++k) {
    factor *= first_zero / (2 * k);
    series.push_back(factor * std::cyl_bessel_j(k + 1, first_zero));
  }
  return series;
}

/// The wave equation gives a recurrence for the terms, whose decaying solution is stable when run
/// downwards. At the right eigenvalue it ends with no term below the constant.
std::vector<double> spheroidal_series(double bandwidth) {
  const double c_squared = bandwidth * bandwidth;
  std::vector<double> ratios(max_terms + 1);
  const auto is_above_lowest = [&](double eigenvalue) {
    for (int k = max_terms - 1; k >= 0; --k) {
      const double divisor =
          2.0 * k * (2 * k + 1) + c_squared - eigenvalue - 4 * std::pow(k + 1, 2) * ratios[k + 1];
      if (divisor <= 0) return true;
      ratios[k] = c_squared / divisor;
    }
    return false;
  };
  double low = 0;
  double high = bandwidth;
  for (int step = 0; step < 52; ++step) {
    const double middle = (low + high) / 2;
    (is_above_lowest(middle) ? high : low) = middle;
  }
  is_above_lowest(low);
  std::vector<double> series{1};
  for (int k = 1; k < max_terms; ++k) series.push_back(series.back() * ratios[k]);
  return series;
}

std::vector<double> series_of(KernelShape shape, double beta) {
  if (shape == KernelShape::kaiser_bessel) return bessel_i0_series(beta);
  if (shape == KernelShape::spheroidal) return spheroidal_series(beta);
  return shape == KernelShape::gaussian_jinc ? jinc_series() : std::vector{1.0};
}

struct QuadratureNode {
  double place;
  double weight;
};

/// The positive half of a Gauss-Legendre rule with 2 · count nodes.
std::vector<QuadratureNode> gauss_legendre(int count) {
  const int order = 2 * count;
  std::vector<QuadratureNode> rule;
  for (int i = 0; i < count; ++i) {
    double x = std::cos(pi * (i + 0.75) / (order + 0.5));
    double slope = 0;
    for (int step = 0; step < 5; ++step) {
      slope = order * (std::legendre(order - 1, x) - x * std::legendre(order, x)) / (1 - x * x);
      x -= std::legendre(order, x) / slope;
    }
    rule.push_back({x, 2 / ((1 - x * x) * slope * slope)});
  }
  return rule;
}

}  // namespace

std::span<const KernelName> kernel_names() {
  return names;
}

const KernelName& name_of(KernelShape shape) {
  return *std::ranges::find(names, shape, &KernelName::shape);
}

Kernel make_kernel(KernelShape shape, int support, double beta) {
  if (shape == KernelShape::semicircle) return {support, beta};
  std::vector<double> series = series_of(shape, beta);
  const double centre = std::reduce(series.begin(), series.end());
  for (double& term : series) term /= centre;
  while (series.back() < 1e-17) series.pop_back();
  const bool decays = shape == KernelShape::gaussian || shape == KernelShape::gaussian_jinc;
  return {support, beta, shape, series, decays ? beta : 0};
}

double Kernel::operator()(double cells) const {
  const double x = 2 * cells / support;
  if (std::abs(x) > 1) return 0;
  if (shape == KernelShape::semicircle) return std::exp(beta * (std::sqrt(1 - x * x) - 1));
  double sum = 0;
  for (std::size_t k = series.size(); k-- > 0;) sum = sum * (1 - x * x) + series[k];
  return sum * std::exp(-decay * x * x);
}

Taper::Taper(const Kernel& kernel) {
  // Substituting x = sin θ smooths the semicircle's edge.
  for (const auto [place, weight] : gauss_legendre(8 + 3 * kernel.support)) {
    const double angle = 0.5 * pi * place;
    position_.push_back(0.5 * kernel.support * std::sin(angle));
    weight_.push_back(kernel.support * std::cos(angle) * 0.5 * pi * weight *
                      kernel(position_.back()));
  }
}

double Taper::operator()(double cycles_per_cell) const {
  double sum = 0;
  for (std::size_t i = 0; i < position_.size(); ++i) {
    sum += weight_[i] * std::cos(2 * pi * cycles_per_cell * position_[i]);
  }
  return sum;
}

}  // namespace uvsplat
