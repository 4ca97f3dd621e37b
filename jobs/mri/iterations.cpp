#include "jobs/mri/iterations.hpp"

#include <algorithm>
#include <cmath>

#include "engine/core/units.hpp"

namespace uvsplat::mri {
namespace {

/// Once the gradient has fallen so far, further steps would only follow rounding errors.
constexpr double converged = 1e-5;

/// Multiplies an image of two fields of view by the autocorrelation of one: a triangle on each
/// axis.
void taper(Values& image, const std::vector<int>& shape) {
  std::size_t run = image.size();
  for (const int side : shape) {
    run /= side;
    for (std::size_t first = 0; first < image.size(); first += run) {
      const auto place = static_cast<float>(first / run % side);
      const float factor = 1 - std::abs(2 * place / static_cast<float>(side) - 1);
      for (std::size_t i = first; i < first + run; ++i) image[i] *= factor;
    }
  }
}

double power(std::complex<float> value) {
  return std::norm(std::complex<double>(value));
}

}  // namespace

Nufft make_transform(const Trajectory& trajectory, const NufftOptions& options, int fields) {
  std::vector<double> radians = trajectory.cycles;
  for (std::size_t i = 0; i < radians.size(); ++i)
    radians[i] *= 2 * pi / trajectory.shape[i % trajectory.axes()];
  std::vector<int> shape = trajectory.shape;
  for (int& side : shape) side *= fields;
  return {radians, shape, options};
}

std::vector<float> pipe_menon_weights(const Trajectory& trajectory, int iterations,
                                      const NufftOptions& options, const RunContext& context) {
  // The convolution is a product in the image, where C reaches across two fields of view.
  Nufft transform = make_transform(trajectory, options, 2);
  Values image(trajectory.pixels() << trajectory.axes());
  const auto pixels = static_cast<float>(trajectory.pixels());
  std::vector<float> weights(trajectory.samples(), 1);
  Values values(weights.size());
  for (int iteration = 0; iteration < iterations; ++iteration) {
    context.progress("Weighting", 1.0 * iteration / iterations);
    std::ranges::copy(weights, values.begin());
    transform.adjoint(values, image);
    taper(image, transform.shape());
    transform.forward(image, values);
    // C is 1 at its centre and nowhere negative, so a sum below the sample's own part is rounding.
    for (std::size_t i = 0; i < weights.size(); ++i)
      weights[i] /= std::max(values[i].real() / pixels, weights[i]);
  }
  return weights;
}

/// On the normal equations, with the residual kept at the samples.
Values least_squares(Nufft& transform, std::span<const std::complex<float>> values,
                     std::span<const float> weights, const Stopping& stopping,
                     const std::function<void(double)>& progress) {
  Values image(Trajectory{transform.shape()}.pixels());
  Values residual(values.begin(), values.end());
  Values scratch(values.size());
  Values gradient(image.size());
  Values direction(image.size());
  double first_slope = 0;
  double last_slope = 0;
  for (int done = 0; done < stopping.iterations; ++done) {
    double misfit = 0;
    for (std::size_t i = 0; i < scratch.size(); ++i) {
      scratch[i] = weights[i] * residual[i];
      misfit += weights[i] * power(residual[i]);
    }
    transform.adjoint(scratch, gradient);
    double slope = 0;
    for (const std::complex<float> value : gradient) slope += power(value);
    if (first_slope == 0) first_slope = slope;
    if (slope <= converged * converged * first_slope) break;
    const auto kept = static_cast<float>(last_slope > 0 ? slope / last_slope : 0);
    last_slope = slope;
    // But for rounding this equals the slope; taken afresh, it never lets the residual grow.
    double descent = 0;
    for (std::size_t i = 0; i < image.size(); ++i) {
      direction[i] = gradient[i] + kept * direction[i];
      descent += 1.0 * direction[i].real() * gradient[i].real() +
                 1.0 * direction[i].imag() * gradient[i].imag();
    }

    transform.forward(direction, scratch);
    double curvature = 0;
    for (std::size_t i = 0; i < scratch.size(); ++i) curvature += weights[i] * power(scratch[i]);
    const auto length = static_cast<float>(descent / curvature);
    for (std::size_t i = 0; i < scratch.size(); ++i) residual[i] -= length * scratch[i];
    for (std::size_t i = 0; i < image.size(); ++i) image[i] += length * direction[i];
    if (!(length * descent / misfit > stopping.min_gain)) break;
    progress((done + 1.0) / stopping.iterations);
  }
  return image;
}

}  // namespace uvsplat::mri
