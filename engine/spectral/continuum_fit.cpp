#include "engine/spectral/continuum_fit.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include <Eigen/Cholesky>

namespace uvsplat {
namespace {

constexpr int max_terms = max_continuum_order + 1;
/// Flags may make a fit's variance so many times what it is without any, or that of one channel.
constexpr double max_variance_growth = 10;

/// The normal equations of a polynomial with complex coefficients.
class ComplexPolynomial {
 public:
  explicit ComplexPolynomial(int terms) : terms_(terms) {}

  void add(double x, double weight, std::complex<double> value) {
    ++count_;
    double power = weight;
    for (int k = 0; k < terms_; ++k, power *= x) {
      moments_[k] += power;
      coefficients_[k] += power * value;
    }
    for (int k = terms_; k < 2 * terms_ - 1; ++k, power *= x) moments_[k] += power;
  }

  /// Returns the greater variance of the fit at ±1, in that of a typical point; infinite if the
  /// points are too few.
  double solve() {
    if (count_ < terms_) return INFINITY;
    Eigen::Matrix<double, -1, -1, 0, max_terms, max_terms> normal(terms_, terms_);
    Eigen::Matrix<double, -1, 4, 0, max_terms, 4> sides(terms_, 4);
    for (int i = 0; i < terms_; ++i) {
      for (int j = 0; j < terms_; ++j) normal(i, j) = moments_[i + j];
      sides.row(i) << coefficients_[i].real(), coefficients_[i].imag(), 1, i % 2 == 0 ? 1 : -1;
    }
    const auto factors = normal.llt();
    if (factors.info() != Eigen::Success) return INFINITY;
    double variance = 0;
    decltype(sides) solved(terms_, 4);
    for (int side = 0; side < 4; ++side) {
      solved.col(side) = factors.solve(sides.col(side));
      if (side >= 2) variance = std::max(variance, solved.col(side).dot(sides.col(side)));
    }
    for (int i = 0; i < terms_; ++i) coefficients_[i] = {solved(i, 0), solved(i, 1)};
    return variance * moments_[0] / count_;
  }

  std::complex<double> at(double x) const {
    std::complex<double> sum = coefficients_[terms_ - 1];
    for (int k = terms_ - 2; k >= 0; --k) sum = sum * x + coefficients_[k];
    return sum;
  }

 private:
  int terms_;
  int count_ = 0;
  std::array<double, 2 * max_terms - 1> moments_{};
  std::array<std::complex<double>, max_terms> coefficients_{};  ///< Sums, until it is solved.
};

}  // namespace

double noise_of_fit(std::span<const double> free_hz, int order, ChannelEdges band) {
  ComplexPolynomial fit(order + 1);
  for (const double hz : free_hz) fit.add(2 * (hz - band.middle_hz()) / band.width_hz(), 1, 0);
  return std::sqrt(fit.solve());
}

ContinuumFit::ContinuumFit(std::span<const Channel> channels, int order, LineFree line_free,
                           DopplerTrack doppler)
    : terms_(order + 1), line_free_(std::move(line_free)), doppler_(std::move(doppler)) {
  for (const Channel& channel : channels) frequencies_hz_.push_back(channel.frequency_hz());
  for (const IndexRange window : find_windows(channels)) {
    const auto own = std::span(frequencies_hz_).subspan(window.begin, window.size());
    const auto [low_hz, high_hz] = std::ranges::minmax(own);
    for (const double hz : own)
      abscissae_.push_back(high_hz > low_hz ? 2 * (hz - low_hz) / (high_hz - low_hz) - 1 : 0);
    windows_.push_back({window});
  }
}

void ContinuumFit::aim(double factor) {
  factor_ = factor;
  for (auto& [channels, free, max_variance] : windows_) {
    free.clear();
    ComplexPolynomial unflagged(terms_);
    for (int i = channels.begin; i < channels.end; ++i) {
      if (line_free_.holds(frequencies_hz_[i], factor))
        unflagged.add(abscissae_[free.emplace_back(i)], 1, 0);
    }
    max_variance = std::max(1.0, max_variance_growth * unflagged.solve());
  }
}

bool ContinuumFit::subtract_from(VisBlock& block, const Window& window, std::size_t start) const {
  const std::size_t stride = block.correlations.size();
  ComplexPolynomial fit(terms_);
  for (const int channel : window.free) {
    const std::size_t at = start + channel * stride;
    if (is_sound(block, at)) fit.add(abscissae_[channel], block.weight[at], block.value[at]);
  }
  if (fit.solve() >= window.max_variance) return false;
  for (int channel = window.channels.begin; channel < window.channels.end; ++channel)
    block.value[start + channel * stride] -= Complex(fit.at(abscissae_[channel]));
  return true;
}

void ContinuumFit::subtract(VisBlock& block) {
  const std::size_t stride = block.correlations.size();
  for (std::size_t row = 0; row < block.rows(); ++row) {
    if (const double factor = doppler_.at(block.time_s[row]); factor != factor_) aim(factor);
    for (const Window& window : windows_) {
      for (std::size_t correlation = 0; correlation < stride; ++correlation) {
        const std::size_t start = row * block.row_size() + correlation;
        if (subtract_from(block, window, start)) continue;
        for (int channel = window.channels.begin; channel < window.channels.end; ++channel) {
          std::uint8_t& flag = block.flag[start + channel * stride];
          flag = std::max<std::uint8_t>(flag, 1);
        }
      }
    }
  }
}

void flag_lines(const LineFree& line_free, const DopplerTrack& doppler, VisBlock& block) {
  const std::size_t stride = block.correlations.size();
  for (std::size_t row = 0, at = 0; row < block.rows(); ++row) {
    const double factor = doppler.at(block.time_s[row]);
    for (const Channel& channel : block.channels) {
      if (!line_free.holds(channel.frequency_hz(), factor)) std::fill_n(&block.flag[at], stride, 1);
      at += stride;
    }
  }
}

}  // namespace uvsplat
