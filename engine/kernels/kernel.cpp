#include "engine/kernels/kernel.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>
#include <vector>

#include "engine/core/units.hpp"

namespace uvsplat {
namespace {

constexpr int offsets = 8;
constexpr int frequencies = 20;

double offset_at(int index) {
  return (index + 0.5) / offsets;
}

/// exp(2πi f x) for each image frequency f, and the distance x of each tap at each offset.
std::vector<std::complex<double>> tap_phasors(int support, double padding) {
  std::vector<std::complex<double>> phasors;
  phasors.reserve(frequencies * offsets * support);
  for (int f = 0; f < frequencies; ++f) {
    // The error changes fastest near the image's edge.
    const double cycles = 0.5 / padding * std::sin(0.5 * pi * f / (frequencies - 1));
    const std::complex<double> step = std::polar(1.0, 2 * pi * cycles);
    for (int o = 0; o < offsets; ++o) {
      auto phasor = std::polar(1.0, 2 * pi * cycles * (1 - offset_at(o) - 0.5 * support));
      for (int cell = 0; cell < support; ++cell, phasor *= step) phasors.push_back(phasor);
    }
  }
  return phasors;
}

/// An ideal kernel's response would not depend on the offset, so its spread is the error.
TunedKernel assess(const Kernel& kernel, const std::vector<std::complex<double>>& phasors) {
  std::vector<double> taps(offsets * kernel.support);
  double energy = 0;
  for (std::size_t i = 0; i < taps.size(); ++i) {
    const auto [offset, cell] = std::div(static_cast<int>(i), kernel.support);
    taps[i] = kernel.tap(cell, offset_at(offset));
    energy += taps[i] * taps[i] / offsets;
  }
  TunedKernel result{kernel};
  auto phasor = phasors.begin();
  for (int f = 0; f < frequencies; ++f) {
    std::array<std::complex<double>, offsets> response{};
    double taper = 0;
    for (int o = 0; o < offsets; ++o) {
      for (int i = 0; i < kernel.support; ++i)
        response[o] += taps[o * kernel.support + i] * *phasor++;
      taper += response[o].real() / offsets;
    }
    double variance = 0;
    for (const std::complex<double> value : response) {
      const double squared_error = std::norm(value / taper - 1.0);
      variance += squared_error / offsets;
      result.max_error = std::max(result.max_error, std::sqrt(squared_error));
    }
    result.rms_error = std::max(result.rms_error, std::sqrt(variance));
    result.noise_gain = std::sqrt(energy) / std::abs(taper);
  }
  return result;
}

}  // namespace

double Kernel::operator()(double cells) const {
  const double x = 2 * cells / support;
  return std::abs(x) > 1 ? 0 : std::exp(beta * (std::sqrt(1 - x * x) - 1));
}

Taper::Taper(const Kernel& kernel) {
  // Substituting x = sin θ smooths the kernel's edge, so the midpoint rule converges at once.
  const double step = 0.5 * pi / nodes;
  for (int i = 0; i < nodes; ++i) {
    const double angle = (i + 0.5) * step;
    position_[i] = 0.5 * kernel.support * std::sin(angle);
    weight_[i] = kernel.support * std::cos(angle) * step * kernel(position_[i]);
  }
}

double Taper::operator()(double cycles_per_cell) const {
  double sum = 0;
  for (int i = 0; i < nodes; ++i) {
    sum += weight_[i] * std::cos(2 * pi * cycles_per_cell * position_[i]);
  }
  return sum;
}

TunedKernel tune_kernel(int support, double padding) {
  const auto phasors = tap_phasors(support, padding);
  // At this beta the taper's main lobe ends where the first alias begins; the best is just below.
  const double critical_beta = pi * support * (1 - 0.5 / padding);
  TunedKernel best{.rms_error = std::numeric_limits<double>::infinity()};
  for (int step = 0; step < 16; ++step) {
    const TunedKernel trial = assess({support, critical_beta * (1 - 0.008 * step)}, phasors);
    if (trial.rms_error < best.rms_error) best = trial;
  }
  return best;
}

}  // namespace uvsplat
