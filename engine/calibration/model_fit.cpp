#include "engine/calibration/model_fit.hpp"

#include <algorithm>

#include <Eigen/Eigenvalues>
#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/phasor.hpp"
#include "engine/sky/component_model.hpp"

namespace uvsplat {
namespace {

using Components = std::vector<DifmapComponent>;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using Part = DifmapComponent;

/// A free position moves east and north, since an angle about the centre means nothing at it.
bool moves_freely(const Part& part) {
  return part.varies[Part::radius] && part.varies[Part::theta];
}

/// One component's visibilities, and their slopes along its parameters.
class Slopes {
 public:
  explicit Slopes(const Part& part)
      : part_(part),
        sky_(part.on_sky()),
        decay_(sky_),
        depth_(n_minus_1(sky_.l * sky_.l + sky_.m * sky_.m)),
        sine_(std::sin(part.values[Part::theta] * degree_rad)),
        cosine_(std::cos(part.values[Part::theta] * degree_rad)) {}

  /// Appends the slopes along those that vary.
  std::complex<double> at(const Uvw& uvw, double hz, std::complex<double>*& slopes) const {
    const double log_ratio =
        part_.reference_hz > 0 && (sky_.spectral_index != 0 || part_.varies[Part::index])
            ? std::log(hz / part_.reference_hz)
            : 0;
    const double exponent = sky_.spectral_index * log_ratio - decay_(uvw);
    const std::complex<double> unit =
        (exponent == 0 ? 1 : std::exp(std::max(exponent, -200.0))) *
        phasor<double>(uvw.u * sky_.l + uvw.v * sky_.m + uvw.w * depth_);
    const std::complex<double> value = sky_.flux_jy * unit;
    const std::complex<double> turned(-value.imag(), value.real());
    const double east = 2 * pi * mas_rad * (uvw.u - uvw.w * sky_.l / (1 + depth_));
    const double north = 2 * pi * mas_rad * (uvw.v - uvw.w * sky_.m / (1 + depth_));
    const auto [along, across] = decay_.turned(uvw);
    const double major = sky_.shape.major_rad;
    const double ratio = part_.values[Part::ratio];
    const std::complex<double> falling = -2 * GaussianDecay::factor * major * value;
    const bool is_free = moves_freely(part_);
    const std::array<std::complex<double>, Part::parameters> all{
        unit,
        turned * (is_free ? east : east * sine_ + north * cosine_),
        turned * (is_free
                      ? north
                      : (east * cosine_ - north * sine_) * part_.values[Part::radius] * degree_rad),
        falling * ((along * along + ratio * ratio * across * across) * mas_rad),
        falling * (major * ratio * across * across),
        falling * (major * (1 - ratio * ratio) * along * across * degree_rad),
        value * log_ratio};
    for (int i = 0; i < Part::parameters; ++i) {
      if (part_.varies[i]) *slopes++ = all[i];
    }
    return value;
  }

 private:
  Part part_;
  SkyComponent sky_;
  GaussianDecay decay_;
  double depth_;
  double sine_;
  double cosine_;
};

struct NormalEquations {
  explicit NormalEquations(Eigen::Index size)
      : curvature(MatrixXd::Zero(size, size)), scatter(curvature), slope(VectorXd::Zero(size)) {}

  MatrixXd curvature;  ///< Of these two, only the lower half is filled.
  MatrixXd scatter;    ///< Of the rows' own slopes.
  VectorXd slope;
  double chi_squared = 0;
  double data = 0;
};

void add_outer_product(const VectorXd& vector, MatrixXd& lower) {
  for (Eigen::Index i = 0; i < vector.size(); ++i)
    lower.col(i).tail(vector.size() - i) += vector[i] * vector.tail(vector.size() - i);
}

void add_rows(const std::vector<Slopes>& parts, const SampleChunk& chunk, std::size_t first,
              std::size_t end, NormalEquations& sums) {
  const Eigen::Index size = sums.slope.size();
  const std::vector<double> scales = chunk.inverse_wavelengths();
  std::vector<std::complex<double>> slopes(size + 1);
  VectorXd real(size);
  VectorXd imaginary(size);
  VectorXd of_row(size);
  for (std::size_t row = first; row < end; ++row) {
    of_row.setZero();
    const auto [u, v, w] = chunk.uvw_m[row];
    for (std::size_t channel = 0; channel < scales.size(); ++channel) {
      const std::size_t at = row * scales.size() + channel;
      if (chunk.weight[at] == 0) continue;
      std::complex<double> residual = chunk.value[at];
      std::complex<double>* next = slopes.data();
      const double scale = scales[channel];
      for (const Slopes& part : parts)
        residual -= part.at({u * scale, v * scale, w * scale}, chunk.frequency_hz[channel], next);
      const double root = std::sqrt(chunk.weight[at]);
      for (Eigen::Index i = 0; i < size; ++i) {
        real[i] = root * slopes[i].real();
        imaginary[i] = root * slopes[i].imag();
      }
      add_outer_product(real, sums.curvature);
      add_outer_product(imaginary, sums.curvature);
      of_row += root * (residual.real() * real + residual.imag() * imaginary);
      sums.chi_squared += chunk.weight[at] * std::norm(residual);
      sums.data += 2;
    }
    sums.slope += of_row;
    add_outer_product(of_row, sums.scatter);
  }
}

NormalEquations normal_equations(const Components& model, Eigen::Index size,
                                 const SampleSet& samples, const RunContext& context) {
  constexpr std::size_t tasks = 16;
  const std::vector<Slopes> parts(model.begin(), model.end());
  std::vector<NormalEquations> shares(tasks, NormalEquations(size));
  parallel_for(tasks, [&](std::size_t task) {
    for (const SampleChunk& chunk : samples) {
      context.check_stop();
      add_rows(parts, chunk, chunk.rows() * task / tasks, chunk.rows() * (task + 1) / tasks,
               shares[task]);
    }
  });
  NormalEquations all(size);
  for (const NormalEquations& share : shares) {
    all.curvature += share.curvature;
    all.scatter += share.scatter;
    all.slope += share.slope;
    all.chi_squared += share.chi_squared;
    all.data += share.data;
  }
  return all;
}

/// The curvature in units that make its diagonal one, by its eigenvectors.
class Curvature {
 public:
  explicit Curvature(const MatrixXd& lower)
      : units_(lower.diagonal().unaryExpr(
            [](double own) { return own > 0 ? 1 / std::sqrt(own) : 1; })),
        eigen_(MatrixXd(units_.asDiagonal() * lower * units_.asDiagonal())) {}

  /// Directions that the data do not fix are left out.
  MatrixXd inverse(double damping) const {
    const VectorXd inverses = eigen_.eigenvalues().unaryExpr(
        [=](double own) { return own > min_eigenvalue ? 1 / (own + damping) : 0; });
    const MatrixXd vectors = units_.asDiagonal() * eigen_.eigenvectors();
    return (vectors * inverses.asDiagonal()).lazyProduct(vectors.transpose());
  }

  bool fixes(Eigen::Index parameter) const {
    for (Eigen::Index i = 0; i < units_.size() && eigen_.eigenvalues()[i] <= min_eigenvalue; ++i) {
      if (std::abs(eigen_.eigenvectors()(parameter, i)) > 0.01) return false;
    }
    return true;
  }

 private:
  static constexpr double min_eigenvalue = 1e-12;

  VectorXd units_;
  Eigen::SelfAdjointEigenSolver<MatrixXd> eigen_;
};

/// Keeps the major axis the longer one, and the angles in their ranges.
void tidy_shape(Part& part) {
  auto& values = part.values;
  values[Part::major_axis] = std::abs(values[Part::major_axis]);
  values[Part::ratio] = std::abs(values[Part::ratio]);
  if (values[Part::ratio] > 1 && part.varies[Part::major_axis] && part.varies[Part::ratio] &&
      part.varies[Part::phi]) {
    values[Part::major_axis] *= values[Part::ratio];
    values[Part::ratio] = 1 / values[Part::ratio];
    values[Part::phi] += 90;
  }
  if (part.varies[Part::phi]) values[Part::phi] = std::remainder(values[Part::phi], 180);
  if (part.varies[Part::theta]) values[Part::theta] = std::remainder(values[Part::theta], 360);
}

Components moved(Components model, const VectorXd& step) {
  const double* next = step.data();
  for (Part& part : model) {
    const SkyComponent before = part.on_sky();
    std::array<double, Part::parameters> changes{};
    for (int i = 0; i < Part::parameters; ++i)
      part.values[i] += changes[i] = part.varies[i] ? *next++ : 0;
    if (moves_freely(part)) {
      const double east = before.l / mas_rad + changes[Part::radius];
      const double north = before.m / mas_rad + changes[Part::theta];
      part.values[Part::radius] = std::hypot(east, north);
      part.values[Part::theta] = std::atan2(east, north) / degree_rad;
    }
    tidy_shape(part);
  }
  return model;
}

/// Each is the larger of two: that for noise as the weights have it, and that from the rows'
/// scatter.
void set_errors(const NormalEquations& sums, ModelFit& fit) {
  const Curvature curvature(sums.curvature);
  const MatrixXd inverse = curvature.inverse(0);
  const MatrixXd scatter = sums.scatter.selfadjointView<Eigen::Lower>();
  const std::array<MatrixXd, 2> covariances{
      fit.chi_squared * inverse, MatrixXd(inverse.lazyProduct(scatter)).lazyProduct(inverse)};
  Eigen::Index at = 0;
  for (Part& part : fit.components) {
    const double sine = std::sin(part.values[Part::theta] * degree_rad);
    const double cosine = std::cos(part.values[Part::theta] * degree_rad);
    for (int i = 0; i < Part::parameters; ++i) {
      if (!part.varies[i]) continue;
      VectorXd along = VectorXd::Unit(inverse.rows(), at);
      if (moves_freely(part) && i == Part::radius) along.segment(at, 2) << sine, cosine;
      if (moves_freely(part) && i == Part::theta) along.segment(at - 1, 2) << cosine, -sine;
      double variance = 0;
      for (const MatrixXd& covariance : covariances)
        variance = std::max(variance, along.dot(covariance.lazyProduct(along)));
      part.errors[i] = curvature.fixes(at++) ? std::sqrt(variance) : INFINITY;
      if (moves_freely(part) && i == Part::theta)
        part.errors[i] = std::min(part.errors[i] / (part.values[Part::radius] * degree_rad), 180.0);
    }
  }
}

}  // namespace

ModelFit fit_model(std::vector<DifmapComponent> start, const SampleSet& samples, int max_iterations,
                   const RunContext& context) {
  const StageTimer timer(context, "fit");
  ModelFit fit{std::move(start)};
  for (const Part& part : fit.components) fit.parameters += std::ranges::count(part.varies, true);
  require(fit.parameters <= max_fitted_parameters,
          fmt::format("{} parameters vary, and the limit is {}; start from a few components, or "
                      "mark fewer with v",
                      fit.parameters, max_fitted_parameters));
  const auto size = static_cast<Eigen::Index>(fit.parameters);
  NormalEquations best = normal_equations(fit.components, size, samples, context);
  const double freedom = best.data - static_cast<double>(size);
  require(freedom > 0, "more parameters vary than there are data; mark fewer with v");
  fit.start_chi_squared = best.chi_squared / freedom;
  for (double damping = 1e-2; fit.iterations < max_iterations && !fit.converged; ++fit.iterations) {
    context.progress("Fitting", 1.0 * fit.iterations / max_iterations);
    const VectorXd step = Curvature(best.curvature).inverse(damping).lazyProduct(best.slope);
    Components trial = moved(fit.components, step);
    NormalEquations sums = normal_equations(trial, size, samples, context);
    const double fall = best.chi_squared - sums.chi_squared;
    // The next step would be a small part of any error, or no step at all lowers χ².
    fit.converged =
        (fall >= 0 && fall < 1e-3 * best.chi_squared / freedom && damping < 0.1) || damping > 1e9;
    damping *= fall > 0 ? 0.2 : 10;
    if (!(fall > 0)) continue;
    fit.components = std::move(trial);
    best = std::move(sums);
  }
  fit.chi_squared = best.chi_squared / freedom;
  if (size > 0) set_errors(best, fit);
  return fit;
}

}  // namespace uvsplat
