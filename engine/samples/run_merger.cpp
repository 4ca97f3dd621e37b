#include "engine/samples/run_merger.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/core/units.hpp"

namespace uvsplat {
namespace {

/// The means' values and weights are stored as floats.
constexpr double rounding_error = 2e-7;
/// Below this, the weights are too uneven or the times too few to carry another order.
constexpr double min_relative_norm = 1e-12;

void add_scaled(Uvw& sum, double factor, const Uvw& term) {
  sum = {sum.u + factor * term.u, sum.v + factor * term.v, sum.w + factor * term.w};
}

struct ValueAndSlope {
  double value = 0;
  double slope = 0;
};

ValueAndSlope evaluate(std::span<const double> polynomial, int degree, double t) {
  ValueAndSlope at;
  for (int i = degree; i >= 0; --i) at = {at.value * t + polynomial[i], at.slope * t + at.value};
  return at;
}

/// All the roots are real and below 1, so Newton's steps from there descend on the largest.
double next_root(std::span<const double> polynomial, int degree, std::span<const double> found) {
  double t = 1.001;
  for (int iteration = 0; iteration < 100; ++iteration) {
    const auto [value, slope] = evaluate(polynomial, degree, t);
    double deflation = 0;
    for (const double root : found) deflation += 1 / (t - root);
    const double step = value / (slope - value * deflation);
    t -= step;
    if (std::abs(step) < 1e-9) break;
  }
  return t;
}

/// The coefficient of hⁿ in exp(scale · Σ bounds[j] hʲ), over j ≥ 1. Where those bound a phase's
/// Taylor coefficients, it bounds the nth of its fringe.
double fringe_coefficient(std::span<const double> bounds, double scale, int n) {
  std::array<double, 2 * RunMerger::max_means + 1> series{1};
  for (int i = 1; i <= n; ++i) {
    for (int j = 1; j <= i && j < std::ssize(bounds); ++j)
      series[i] += j * scale * bounds[j] * series[i - j];
    series[i] /= i;
  }
  return series[n];
}

}  // namespace

RunMerger::RunMerger(const ImageGeometry& geometry, double error)
    : radians_per_wavelength_{2 * pi * std::min(geometry.l(0), 1.0),
                              2 * pi * std::min(-geometry.m(0), 1.0),
                              -2 * pi * n_minus_1(std::min(geometry.r_squared(0, 0), 1.0))},
      uv_limit_(geometry.uv_limit()),
      error_(error) {
  // With even weights the error is (half the length)ᵏ / (2k − 1)!!.
  double scaled_error = std::max(error - rounding_error, 0.0);
  for (int means = 1; means <= max_means; ++means) {
    scaled_error *= 2 * means - 1;
    longest_runs_[means] = (means == 1 ? 1 : 1.9) * std::pow(scaled_error, 1.0 / means);
  }
}

double RunMerger::phase_between(const Uvw& a, const Uvw& b) const {
  return std::abs(a.u - b.u) * radians_per_wavelength_.u +
         std::abs(a.v - b.v) * radians_per_wavelength_.v +
         std::abs(a.w - b.w) * radians_per_wavelength_.w;
}

bool RunMerger::merge(std::span<const PathSample> run, std::vector<PathSample>& merged) {
  const double length = run.back().along - run.front().along;
  const double per_length = length > 0 ? 2 / length : 0;
  nodes_.resize(run.size());
  for (std::size_t i = 0; i < run.size(); ++i) {
    const PathSample& sample = run[i];
    const double t = (sample.along - run.front().along) * per_length - 1;
    nodes_[i] = {t, sample.weight, 1, 0, sample.uvw, sample.value};
    add_scaled(nodes_[i].misfit, -1, run.front().uvw);
  }
  orders_[0].polynomial = {1};
  for (int means = 1; means <= max_means && 2 * means <= std::ssize(run); ++means) {
    const double bound = fit_order(means - 1);
    if (std::isinf(bound)) return false;
    if (!(bound <= error_)) continue;
    if (!append_means(means, run, merged)) return false;
    worst_error_ = std::max(worst_error_, bound);
    return true;
  }
  return false;
}

/// A step of Stieltjes' procedure, and of the least-squares fits to the places and the values.
double RunMerger::fit_order(int order) {
  Order sums{orders_[order].polynomial};
  double centre = 0;
  for (const Node& node : nodes_) {
    const double weighted = node.weight * node.polynomial;
    sums.norm += weighted * node.polynomial;
    centre += weighted * node.polynomial * node.t;
    add_scaled(sums.uvw, weighted, node.misfit);
    sums.value += weighted * node.value;
  }
  if (order > 0 && !(sums.norm > min_relative_norm * orders_[0].norm))
    return std::numeric_limits<double>::infinity();
  Order& fit = orders_[order] = {sums.polynomial, sums.norm, {}, sums.value / sums.norm};
  add_scaled(fit.uvw, 1 / fit.norm, sums.uvw);
  centre /= fit.norm;
  const Order& previous = orders_[std::max(order - 1, 0)];
  const double shrinkage = order == 0 ? 0 : fit.norm / previous.norm;

  Polynomial& next = orders_[order + 1].polynomial;
  for (std::size_t i = 0; i < next.size(); ++i) {
    next[i] = (i == 0 ? 0 : fit.polynomial[i - 1]) - centre * fit.polynomial[i] -
              shrinkage * previous.polynomial[i];
  }
  double misfit = 0;
  double node_polynomial = 0;
  for (Node& node : nodes_) {
    add_scaled(node.misfit, -node.polynomial, fit.uvw);
    const double raised =
        (node.t - centre) * node.polynomial - shrinkage * node.previous_polynomial;
    node.previous_polynomial = node.polynomial;
    node.polynomial = raised;
    misfit = std::max(misfit, phase_between(node.misfit, {}));
    node_polynomial = std::max(node_polynomial, std::abs(raised));
  }
  return error_bound(order + 1, misfit, node_polynomial);
}

/// Each sample is first moved onto the fitted path, by `misfit` at most. There its fringe is
/// interpolated between the means'. A model's image sums fringes that reach twice as far, since its
/// source and the pixel may be at opposite edges.
double RunMerger::error_bound(int means, double misfit, double node_polynomial) const {
  std::array<double, max_means> storage{};
  const std::span bounds(storage.data(), means);
  for (int power = 1; power < means; ++power) {
    Uvw coefficient;
    for (int order = power; order < means; ++order)
      add_scaled(coefficient, orders_[order].polynomial[power], orders_[order].uvw);
    bounds[power] = phase_between(coefficient, {});
  }
  // Shifted to t = 1, they bound the phase's Taylor coefficients all along the run.
  for (int pass = 0; pass < means; ++pass) {
    for (int power = means - 2; power >= pass; --power) bounds[power] += bounds[power + 1];
  }
  const double interpolation = fringe_coefficient(bounds, 1, means) * node_polynomial;
  const double quadrature =
      fringe_coefficient(bounds, 2, 2 * means) * node_polynomial * node_polynomial;
  return rounding_error + 2 * misfit + std::max(interpolation, quadrature);
}

bool RunMerger::append_means(int means, std::span<const PathSample> run,
                             std::vector<PathSample>& merged) const {
  std::array<double, max_means> roots{};
  std::array<PathSample, max_means> result;
  double total_weight = 0;
  for (int i = 0; i < means; ++i) {
    const double t = next_root(orders_[means].polynomial, means, std::span(roots).first(i));
    roots[i] = t;
    PathSample& mean = result[means - 1 - i];
    mean = {std::lerp(run.front().along, run.back().along, (t + 1) / 2), run.front().uvw};
    double inverse_weight = 0;
    for (int order = 0; order < means; ++order) {
      const double polynomial = evaluate(orders_[order].polynomial, order, t).value;
      add_scaled(mean.uvw, polynomial, orders_[order].uvw);
      mean.value += polynomial * orders_[order].value;
      inverse_weight += polynomial * polynomial / orders_[order].norm;
    }
    mean.weight = 1 / inverse_weight;
    total_weight += mean.weight;
    const Complex rounded(mean.value);
    const bool storable = std::isnormal(static_cast<float>(mean.weight)) &&
                          std::isfinite(rounded.real()) && std::isfinite(rounded.imag());
    if (!storable || std::max(std::abs(mean.uvw.u), std::abs(mean.uvw.v)) >= uv_limit_)
      return false;
  }
  // The weights add up only if the polynomials stayed orthogonal and each root was found.
  if (!(std::abs(total_weight / orders_[0].norm - 1) < 1e-9)) return false;
  merged.insert(merged.end(), result.begin(), result.begin() + means);
  return true;
}

}  // namespace uvsplat
