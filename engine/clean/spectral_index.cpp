#include "engine/clean/spectral_index.hpp"

#include <cmath>
#include <limits>

#include <Eigen/Cholesky>

#include "engine/core/parallel.hpp"

namespace uvsplat {
namespace {

constexpr int max_terms = 5;

}  // namespace

InverseMoments::InverseMoments(std::span<const double> plain,
                               std::span<const HostImage> beam_moments)
    : plain_(plain),
      beam_moments_(beam_moments),
      terms_(static_cast<int>(std::lround(std::sqrt(plain.size())))) {}

void InverseMoments::for_each_pixel(
    std::size_t pixels,
    const std::function<void(std::size_t, std::span<const double>)>& visit) const {
  using Moments = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, 0, max_terms, max_terms>;
  // Near a null of the beam hardly any band is left, and the inverse would only magnify the noise.
  constexpr double max_growth = 16;
  parallel_blocks(pixels, 1 << 14, [&](std::size_t first, std::size_t end) {
    Moments moments(terms_, terms_);
    Moments inverse(terms_, terms_);
    for (std::size_t pixel = first; pixel < end; ++pixel) {
      bool is_sound = !beam_moments_.empty();
      for (int i = 0; is_sound && i < terms_ * terms_; ++i) {
        const int power = i / terms_ + i % terms_;
        moments(i) = power == 0 ? 1 : beam_moments_[power - 1].pixels[pixel];
      }
      if (is_sound) {
        const Eigen::LLT<Moments> factors(moments);
        inverse = factors.solve(Moments::Identity(terms_, terms_));
        is_sound = factors.info() == Eigen::Success && inverse(0) < max_growth * plain_[0];
      }
      visit(pixel, is_sound ? std::span<const double>(inverse.data(), plain_.size()) : plain_);
    }
  });
}

void to_coefficients(std::span<HostImage> residuals, const InverseMoments& inverse) {
  const int terms = inverse.terms();
  inverse.for_each_pixel(residuals[0].pixels.size(), [&](std::size_t pixel, auto matrix) {
    std::array<double, max_terms> sums{};
    for (int i = 0; i < terms * terms; ++i)
      sums[i / terms] += matrix[i] * residuals[i % terms].pixels[pixel];
    for (int term = 0; term < terms; ++term)
      residuals[term].pixels[pixel] = static_cast<float>(sums[term]);
  });
}

double faintest_with_index(const HostImage& residual) {
  double squares = 0;
  for (const double pixel : residual.pixels) squares += pixel * pixel;
  return 5 * std::sqrt(squares / static_cast<double>(residual.pixels.size()));
}

HostImage spectral_index(const HostImage& intensity, const HostImage& slope, double faintest_jy) {
  HostImage index(intensity.geometry);
  for (std::size_t i = 0; i < index.pixels.size(); ++i) {
    const bool bright = std::abs(intensity.pixels[i]) > faintest_jy;
    index.pixels[i] =
        bright ? slope.pixels[i] / intensity.pixels[i] : std::numeric_limits<float>::quiet_NaN();
  }
  return index;
}

HostImage spectral_index_error(const HostImage& intensity, HostImage index,
                               const InverseMoments& inverse, double noise_jy) {
  // The coefficients' covariance is the noise's variance times the inverse.
  inverse.for_each_pixel(index.pixels.size(), [&](std::size_t pixel, auto matrix) {
    const double alpha = index.pixels[pixel];
    const double variance =
        matrix[inverse.terms() + 1] - 2 * alpha * matrix[1] + alpha * alpha * matrix[0];
    index.pixels[pixel] =
        static_cast<float>(noise_jy * std::sqrt(variance) / std::abs(intensity.pixels[pixel]));
  });
  return index;
}

}  // namespace uvsplat
