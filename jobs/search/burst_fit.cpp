#include "jobs/search/burst_fit.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/core/celestial.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/phasor.hpp"
#include "jobs/search/power.hpp"

namespace uvsplat::search {
namespace {

constexpr double min_width_steps = 0.25;

/// A pulse's place in each channel, from its DM and width.
struct Track {
  std::vector<double> delay;
  std::vector<double> width;

  Track(const SearchBand& band, double dm, double width_steps) {
    for (int c = 0; c < band.channels(); ++c) {
      delay.push_back(band.delay_steps(dm, c));
      width.push_back(std::hypot(width_steps, band.smear_steps(dm, c)));
    }
  }

  /// Calls visit(step, channel, the part of that integration which the pulse fills).
  template <class Visitor>
  void for_each(double middle, StepRange steps, Visitor&& visit) const {
    const auto size = static_cast<double>(steps.size());
    for (std::size_t c = 0; c < delay.size(); ++c) {
      const double centre = middle - static_cast<double>(steps.begin) + 0.5 + delay[c];
      const double from = std::clamp(centre - width[c] / 2, 0.0, size);
      const double to = std::clamp(centre + width[c] / 2, 0.0, size);
      for (auto i = static_cast<int>(from); i < to; ++i)
        visit(steps.begin + i, c, std::min(i + 1.0, to) - std::max<double>(i, from));
    }
  }

  double snr(const DynamicSpectrum& spectrum, double middle) const {
    double sum = 0;
    double variance = 0;
    for_each(middle, spectrum.steps, [&](Step step, std::size_t c, double part) {
      const std::size_t at = (step - spectrum.steps.begin) * spectrum.channels + c;
      sum += part * spectrum.sum[at];
      variance += part * part * spectrum.weight[at];
    });
    return variance > 0 ? sum / std::sqrt(variance) : 0;
  }
};

float real_dot(std::span<const Complex> a, std::span<const Complex> b) {
  float sum = 0;
  for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i)
    sum += a[i].real() * b[i].real() - a[i].imag() * b[i].imag();
  return sum;
}

struct Rescaling {
  float samples = 1;
  float weight = 1;
};

/// A channel's excess power either adds up in the beam, and then the limiter is undone, or it is
/// interference, which counts as noise.
Rescaling rescale(const Integration& data, int channel, float beam_sum) {
  const float power = data.channel_power[channel];
  const auto baselines = static_cast<float>(data.baselines.size());
  if (power <= outlying_ratio(baselines)) return {};
  const float limited = std::min(power, max_power);
  const float noise = 2 * baselines * data.channel_weight[channel];
  if (beam_sum > std::sqrt(noise * (limited - 1) / 4)) return {1 / limiter_for(power), 1};
  return {1 / limited, 1 / limited};
}

double total(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

}  // namespace

double matched_snr(const DynamicSpectrum& spectrum, const SearchBand& band,
                   const Detection& pulse) {
  return Track(band, pulse.dm, pulse.width_steps).snr(spectrum, pulse.step);
}

BurstFit::BurstFit(const Ring& ring, const SearchBand& band, const Detection& detection,
                   const FitLimits& limits)
    : ring_(ring),
      band_(band),
      limits_(limits),
      burst_(detection),
      baselines_(ring.baselines_near(std::llround(detection.step))) {
  const Step middle = std::llround(detection.step);
  const Step reach = std::llround(band.sweep_steps(detection.dm) / 2) + limits.margin;
  spectrum_ = {
      .steps = {std::max(middle - reach, ring.begin()), std::min(middle + reach + 1, ring.end())},
      .channels = band.channels()};
  gain_.assign(static_cast<std::size_t>(spectrum_.steps.size()) * band.channels(), 1);
  spectrum_.sum.resize(gain_.size());
  spectrum_.weight.resize(gain_.size());
  const double blur = std::hypot(detection.width_steps, band.smear_steps(detection.dm, 0));
  for (const double span : {2 * blur, blur / 2}) {
    collapse();
    fit_place();
    form_beam();
    fit_pulse(span);
  }
  collapse();
  // The fit of the steady sky took this share of the burst, and the same of its noise's variance.
  const double share = std::max(burst_.width_steps - 1, 0.0) / limits.steady_steps;
  const OffPulse off = measure_off_pulse(spectrum_, band, burst_);
  const double per_jy = pedestal_weight_ / std::sqrt(collapsed_weight_);
  burst_.snr =
      (burst_.snr - per_jy * off.pedestal.flux_jy) / std::hypot(1, per_jy * off.pedestal.error_jy);
  burst_.snr /= std::max(burst_.noise_excess, off.noise_excess) * std::sqrt(1 - share);
}

void BurstFit::steer(double l, double m, int channel, std::vector<Complex>& phasors) const {
  const double scale = -band_.frequency_hz[channel] / light_speed_m_s;
  const double n = n_minus_1(l * l + m * m);
  phasors.resize(baselines_.size());
  for (std::size_t b = 0; b < baselines_.size(); ++b) {
    const Uvw& uvw = baselines_[b].uvw_m;
    phasors[b] = phasor(scale * (uvw.u * l + uvw.v * m + uvw.w * n));
  }
}

void BurstFit::form_beam() {
  parallel_blocks(band_.channels(), 16, [&](std::size_t first, std::size_t end) {
    std::vector<Complex> phasors;
    for (auto c = static_cast<int>(first); c < static_cast<int>(end); ++c) {
      steer(burst_.l, burst_.m, c, phasors);
      for (int i = 0; i < spectrum_.steps.size(); ++i) {
        const Integration* data = ring_.conditioned(spectrum_.steps.begin + i);
        if (data == nullptr) continue;
        const std::size_t at = static_cast<std::size_t>(i) * band_.channels() + c;
        const float sum = real_dot(data->change_in(c), phasors);
        const Rescaling by = rescale(*data, c, sum);
        gain_[at] = by.samples;
        spectrum_.sum[at] = gain_[at] * sum;
        spectrum_.weight[at] = by.weight * data->channel_weight[c];
      }
    }
  });
}

void BurstFit::fit_pulse(double span_steps) {
  constexpr int points = 8;
  const Detection start = burst_;
  const double dm_span = band_.channels() > 1 ? 2 * span_steps / band_.sweep_steps(1) : 0;
  burst_.snr = 0;
  for (const double factor : {1.0, 0.7, 1.4, 0.5, 2.0, 0.25}) {
    const double width =
        std::clamp(start.width_steps * factor, min_width_steps, 2.0 * limits_.max_width);
    for (int i = -points; i <= points; ++i) {
      const double dm = std::max(start.dm + dm_span * i / points, 0.0);
      const Track track(band_, dm, width);
      for (int j = -points; j <= points; ++j) {
        const double step = start.step + span_steps * j / (2 * points);
        const double snr = track.snr(spectrum_, step);
        // A pulse within one integration fits many ways alike, so ties go to the nearest.
        const double merit = snr * (1 - 1e-6 * (std::abs(i) + std::abs(j)));
        if (merit <= burst_.snr * (1 + 1e-9)) continue;
        std::tie(burst_.step, burst_.dm, burst_.width_steps, burst_.snr) =
            std::tie(step, dm, width, merit);
      }
    }
  }
}

void BurstFit::collapse() {
  collapsed_.assign(baselines_.size() * band_.channels(), 0);
  collapsed_weight_ = pedestal_weight_ = 0;
  Track(band_, burst_.dm, burst_.width_steps)
      .for_each(burst_.step, spectrum_.steps, [&](Step step, std::size_t c, double part) {
        const Integration* data = ring_.conditioned(step);
        if (data == nullptr) return;
        const auto change = data->change_in(static_cast<int>(c));
        const std::size_t at = (step - spectrum_.steps.begin) * band_.channels() + c;
        const float scale = static_cast<float>(part) * gain_[at];
        for (std::size_t b = 0; b < std::min(change.size(), baselines_.size()); ++b)
          collapsed_[c * baselines_.size() + b] += scale * change[b];
        pedestal_weight_ += part * spectrum_.weight[at];
        collapsed_weight_ += part * part * spectrum_.weight[at];
      });
}

std::vector<double> BurstFit::amplitudes_at(double l, double m) const {
  std::vector<double> amplitudes(band_.channels());
  if (l * l + m * m >= 1) return amplitudes;
  std::vector<Complex> phasors;
  for (int c = 0; c < band_.channels(); ++c) {
    steer(l, m, c, phasors);
    amplitudes[c] =
        real_dot(std::span(collapsed_).subspan(c * baselines_.size(), baselines_.size()), phasors);
  }
  return amplitudes;
}

void BurstFit::fit_place() {
  constexpr int halvings = 5;
  constexpr int max_moves = 8;
  double best = total(amplitudes_at(burst_.l, burst_.m));
  for (int halving = 1; halving <= halvings; ++halving) {
    const double stride = std::ldexp(limits_.scale_rad, -halving);
    for (const auto& [east, north] : {std::pair{1, 0}, {-1, 0}, {0, 1}, {0, -1}}) {
      for (int move = 0; move < max_moves; ++move) {
        const double l = burst_.l + east * stride;
        const double m = burst_.m + north * stride;
        const double amplitude = total(amplitudes_at(l, m));
        if (amplitude <= best) break;
        std::tie(burst_.l, burst_.m, best) = std::tie(l, m, amplitude);
      }
    }
  }
}

bool BurstFit::narrow_band() const {
  constexpr int min_channels = 8;
  if (band_.channels() < min_channels) return false;
  std::vector<double> amplitudes = amplitudes_at(burst_.l, burst_.m);
  std::ranges::sort(amplitudes, std::greater());
  // In a faint burst the brightest channels are mostly noise, so only a few may be counted.
  const std::size_t few = std::clamp<std::size_t>(amplitudes.size() / 16, 1, 4);
  return total(std::span(amplitudes).first(few)) > total(amplitudes) / 2;
}

HostImage BurstFit::cut_out(int side, const SkyDirection& phase_centre,
                            const SkyDirection& direction) const {
  HostImage image({side, side, limits_.scale_rad});
  const Rephasing rephasing(phase_centre, direction);
  std::vector<Complex> phasors;
  std::vector<float> cosines(side);
  std::vector<float> sines(side);
  for (int c = 0; c < band_.channels(); ++c) {
    steer(burst_.l, burst_.m, c, phasors);
    const double scale = -band_.frequency_hz[c] / light_speed_m_s;
    for (std::size_t b = 0; b < baselines_.size(); ++b) {
      const Uvw uvw = rephasing.turned(baselines_[b].uvw_m);
      Complex along = phasor(scale * uvw.u * image.geometry.l(0));
      const Complex per_x = phasor(-scale * uvw.u * limits_.scale_rad);
      for (int x = 0; x < side; ++x, along = product(along, per_x))
        std::tie(cosines[x], sines[x]) = std::pair(along.real(), along.imag());
      Complex value = product(product(collapsed_[c * baselines_.size() + b], phasors[b]),
                              phasor(scale * uvw.v * image.geometry.m(0))) /
                      static_cast<float>(collapsed_weight_);
      const Complex per_y = phasor(scale * uvw.v * limits_.scale_rad);
      for (int y = 0; y < side; ++y, value = product(value, per_y)) {
        float* row = &image.at(0, y);
        for (int x = 0; x < side; ++x)
          row[x] += value.real() * cosines[x] - value.imag() * sines[x];
      }
    }
  }
  return image;
}

}  // namespace uvsplat::search
