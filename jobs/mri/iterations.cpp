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

/// Conjugate gradients on the normal equations, with the residual kept at the samples.
class Solver {
 public:
  Solver(Nufft& transform, std::span<const float> weights,
         std::span<const std::complex<float>> values, std::span<std::complex<float>> image)
      : transform_(transform),
        weights_(weights),
        image_(image),
        residual_(values.begin(), values.end()),
        scratch_(values.size()),
        gradient_(image.size()),
        direction_(image.size()) {}

  /// Returns the share of the misfit that it took away.
  double step() {
    double misfit = 0;
    for (std::size_t i = 0; i < scratch_.size(); ++i) {
      scratch_[i] = weights_[i] * residual_[i];
      misfit += weights_[i] * power(residual_[i]);
    }
    transform_.adjoint(scratch_, gradient_);
    double slope = 0;
    for (const std::complex<float> value : gradient_) slope += power(value);
    if (first_slope_ == 0) first_slope_ = slope;
    if (slope <= converged * converged * first_slope_) return 0;
    const auto kept = static_cast<float>(last_slope_ > 0 ? slope / last_slope_ : 0);
    last_slope_ = slope;
    // But for rounding this equals the slope; taken afresh, it never lets the residual grow.
    double descent = 0;
    for (std::size_t i = 0; i < image_.size(); ++i) {
      direction_[i] = gradient_[i] + kept * direction_[i];
      descent += 1.0 * direction_[i].real() * gradient_[i].real() +
                 1.0 * direction_[i].imag() * gradient_[i].imag();
    }

    transform_.forward(direction_, scratch_);
    double curvature = 0;
    for (std::size_t i = 0; i < scratch_.size(); ++i) curvature += weights_[i] * power(scratch_[i]);
    const auto length = static_cast<float>(descent / curvature);
    for (std::size_t i = 0; i < scratch_.size(); ++i) residual_[i] -= length * scratch_[i];

    for (std::size_t i = 0; i < image_.size(); ++i) image_[i] += length * direction_[i];
    return length * descent / misfit;
  }

 private:
  Nufft& transform_;
  std::span<const float> weights_;
  std::span<std::complex<float>> image_;
  Values residual_;
  Values scratch_;
  Values gradient_;
  Values direction_;
  double first_slope_ = 0;
  double last_slope_ = 0;
};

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

Values least_squares(Nufft& transform, std::span<const std::complex<float>> values,
                     std::span<const float> weights, const Stopping& stopping,
                     const std::function<void(double)>& progress) {
  Values image(Trajectory{transform.shape()}.pixels());
  Solver solver(transform, weights, values, image);
  for (int done = 0; done < stopping.iterations && solver.step() > stopping.least_gain; ++done)
    progress((done + 1.0) / stopping.iterations);
  return image;
}

}  // namespace uvsplat::mri
