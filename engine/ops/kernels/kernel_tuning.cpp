#include "engine/ops/kernels/kernel_tuning.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>
#include <map>
#include <vector>

#include "engine/core/units.hpp"

namespace uvsplat {
namespace {

constexpr int offsets = 8;
constexpr int frequencies = 20;
constexpr double infinity = std::numeric_limits<double>::infinity();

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
    // The correction cannot undo a taper that passes through zero.
    if (taper <= 0) return {kernel, infinity, infinity};
    double variance = 0;
    for (const std::complex<double> value : response) {
      const double squared_error = std::norm(value / taper - 1.0);
      variance += squared_error / offsets;
      result.max_error = std::max(result.max_error, std::sqrt(squared_error));
    }
    result.rms_error = std::max(result.rms_error, std::sqrt(variance));
    result.noise_gain = std::sqrt(energy) / taper;
  }
  return result;
}

/// The values of beta that are worth trying.
std::vector<double> trial_betas(KernelShape shape, int support, double padding) {
  // At this beta the taper's main lobe ends where the first alias begins; the best is just below.
  const double critical = pi * support * (1 - 0.5 / padding);
  const auto ladder = [](double top, double step, int count) {
    std::vector<double> betas(count);
    for (int i = 0; i < count; ++i) betas[i] = top * (1 - step * i);
    return betas;
  };
  switch (shape) {
    case KernelShape::semicircle:
    case KernelShape::spheroidal:
      return ladder(critical, 0.008, 16);
    case KernelShape::kaiser_bessel:
      // Beatty, Nishimura and Pauly (2005).
      return {std::sqrt(std::max(critical * critical - 0.8 * pi * pi, 0.0))};
    case KernelShape::gaussian:
    case KernelShape::gaussian_jinc:
      return ladder(0.7 * critical, 1 / 32.0, 32);
    case KernelShape::box:
      break;
  }
  return {0};
}

}  // namespace

TunedKernel tune_kernel(int support, double padding, KernelShape shape) {
  // A run plans many times over, with the same few grids.
  constexpr std::size_t max_remembered = 4096;
  thread_local std::map<std::tuple<int, double, KernelShape>, TunedKernel> remembered;
  const std::tuple key(support, padding, shape);
  if (const auto found = remembered.find(key); found != remembered.end()) return found->second;
  if (remembered.size() == max_remembered) remembered.clear();

  const auto phasors = tap_phasors(support, padding);
  TunedKernel best{.rms_error = infinity};
  for (const double beta : trial_betas(shape, support, padding)) {
    const TunedKernel trial = assess(make_kernel(shape, support, beta), phasors);
    if (trial.rms_error < best.rms_error) best = trial;
  }
  return remembered[key] = best;
}

}  // namespace uvsplat
