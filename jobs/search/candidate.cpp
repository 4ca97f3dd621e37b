#include "jobs/search/candidate.hpp"

#include <algorithm>
#include <cmath>

#include "engine/core/celestial.hpp"
#include "engine/plot/ticks.hpp"

namespace uvsplat::search {
namespace {

constexpr int cut_out_side = 48;
constexpr int max_sub_bands = 16;

/// How many integrations the charts show on each side of the pulse.
int steps_shown(const Detection& burst) {
  return 10 + static_cast<int>(2 * burst.width_steps);
}

/// The band in `rows` equal parts.
Chart2d dedispersed(const BurstFit& fit, const SearchBand& band, int rows) {
  const DynamicSpectrum& spectrum = fit.spectrum();
  const int reach = steps_shown(fit.burst());
  const double edge_ms = (reach + 0.5) * band.step_s * 1e3;
  const double low_hz = band.frequency_hz.front() - band.width_hz.front() / 2;
  const double high_hz = band.frequency_hz.back() + band.width_hz.back() / 2;
  Chart2d chart{2 * reach + 1, rows, {{-edge_ms, low_hz / 1e6}, {edge_ms, high_hz / 1e6}}};
  chart.values.resize(static_cast<std::size_t>(chart.columns) * rows);
  std::vector<float> weights(chart.values.size());
  for (int c = 0; c < band.channels(); ++c) {
    const int row = std::min(
        static_cast<int>(rows * (band.frequency_hz[c] - low_hz) / (high_hz - low_hz)), rows - 1);
    const Step first = std::llround(fit.burst().step + band.delay_steps(fit.burst().dm, c)) -
                       reach - spectrum.steps.begin;
    for (int i = 0; i < chart.columns; ++i) {
      if (first + i < 0 || first + i >= spectrum.steps.size()) continue;
      chart.values[row * chart.columns + i] += spectrum.sum[(first + i) * band.channels() + c];
      weights[row * chart.columns + i] += spectrum.weight[(first + i) * band.channels() + c];
    }
  }
  for (std::size_t i = 0; i < weights.size(); ++i) {
    if (weights[i] > 0) chart.values[i] /= std::sqrt(weights[i]);
  }
  return chart;
}

Chart2d dm_time(const BurstFit& fit, const SearchBand& band) {
  constexpr int half = 32;
  const Detection& burst = fit.burst();
  const double steps_per_column = static_cast<double>(steps_shown(burst)) / half;
  const double dm_per_row = band.channels() > 1 ? steps_per_column / band.sweep_steps(1) : 1;
  const double edge_ms = (half + 0.5) * steps_per_column * band.step_s * 1e3;
  const double edge_dm = (half + 0.5) * dm_per_row;
  Chart2d chart{
      2 * half + 1, 2 * half + 1, {{-edge_ms, burst.dm - edge_dm}, {edge_ms, burst.dm + edge_dm}}};
  for (int row = -half; row <= half; ++row) {
    Detection pulse = burst;
    pulse.dm += row * dm_per_row;
    for (int column = -half; column <= half; ++column) {
      pulse.step =
          burst.step + column * steps_per_column + band.sweep_steps(pulse.dm - burst.dm) / 2;
      chart.values.push_back(static_cast<float>(matched_snr(fit.spectrum(), band, pulse)));
    }
  }
  return chart;
}

}  // namespace

Candidate describe(const BurstFit& fit, const SearchBand& band, const SkyDirection& phase_centre) {
  const Detection& burst = fit.burst();
  const SkyDirection direction = direction_at(burst.l, burst.m, phase_centre);
  return {.dm = burst.dm,
          .width_s = burst.width_steps * band.step_s,
          .snr = burst.snr,
          .l = burst.l,
          .m = burst.m,
          .direction = direction,
          .cut_out = fit.cut_out(cut_out_side, phase_centre, direction),
          .spectrum = dedispersed(fit, band, std::min(band.channels(), max_sub_bands)),
          .profile = dedispersed(fit, band, 1),
          .dm_time = dm_time(fit, band)};
}

}  // namespace uvsplat::search

namespace uvsplat {

Chart2d chart_of(const HostImage& cut_out) {
  const ImageGeometry& geometry = cut_out.geometry;
  const DisplayUnit unit = angle_unit_for(geometry.l(0));
  const double half = geometry.scale_rad / 2;
  const Bounds bounds{{(geometry.l(0) + half) / unit.size, (geometry.m(0) - half) / unit.size},
                      {(geometry.l(geometry.width) + half) / unit.size,
                       (geometry.m(geometry.height) - half) / unit.size}};
  return {geometry.width, geometry.height, bounds, {cut_out.pixels.begin(), cut_out.pixels.end()}};
}

}  // namespace uvsplat
