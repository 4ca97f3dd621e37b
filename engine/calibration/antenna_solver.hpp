#pragma once

#include <complex>
#include <span>
#include <vector>

namespace uvsplat {

/// The sums of one solution interval, for each pair of antennas.
class BaselineSums {
 public:
  using Gain = std::complex<double>;

  explicit BaselineSums(int antennas)
      : antennas_(antennas), cross_(index(antennas, 0)), power_(cross_.size()) {}

  int antennas() const { return antennas_; }
  /// Σ weight · V · M*, of the baseline from p to q.
  Gain cross(int p, int q) const { return cross_[index(p, q)]; }
  /// Σ weight · |M|²
  double power(int p, int q) const { return power_[index(p, q)]; }

  void add(int p, int q, Gain cross, double power) {
    cross_[index(p, q)] += cross;
    cross_[index(q, p)] += std::conj(cross);
    power_[index(p, q)] += power;
    power_[index(q, p)] += power;
  }
  void remove(int p, int q) {
    cross_[index(p, q)] = cross_[index(q, p)] = power_[index(p, q)] = power_[index(q, p)] = 0;
  }
  void remove(int antenna);
  void clear();
  int partners(int antenna) const;
  /// Removes antennas until each of the rest has at least so many.
  void keep_with_partners(int count);

 private:
  std::size_t index(int p, int q) const { return std::size_t{1} * p * antennas_ + q; }

  int antennas_;
  std::vector<Gain> cross_;
  std::vector<double> power_;
};

/// The gains that minimise Σ weight · |V − g_p M g_q*|², with unit amplitudes unless `amplitudes`.
/// It gives one antenna after another its best gain, until none moves by `tolerance`. Their mean
/// phase is zero. An antenna without baselines gets zero.
std::vector<BaselineSums::Gain> solve_antennas(const BaselineSums& sums, bool amplitudes,
                                               double tolerance);

/// The signal-to-noise ratio of an antenna's gain, where samples of unit weight have unit noise.
double gain_snr(const BaselineSums& sums, std::span<const BaselineSums::Gain> gains, int antenna);

}  // namespace uvsplat
