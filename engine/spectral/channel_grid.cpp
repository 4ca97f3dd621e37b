#include "engine/spectral/channel_grid.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/spectral/channel_runs.hpp"

namespace uvsplat {
namespace {

/// Of a channel's width: what rounding in a typed value may take.
constexpr double typing_slack = 1e-3;

std::vector<ChannelEdges> even_channels(const SpectralAxis& axis, double first, double step,
                                        int count) {
  std::vector<ChannelEdges> channels(count);
  for (int i = 0; i < count; ++i) {
    const double start_hz = axis.frequency_hz(first + (i - 0.5) * step);
    const double end_hz = axis.frequency_hz(first + (i + 0.5) * step);
    channels[i] = {std::min(start_hz, end_hz), std::max(start_hz, end_hz)};
  }
  return channels;
}

std::string_view option_of(const SpectralAxis& axis) {
  return axis.is_velocity() ? "--velocity" : "--frequency";
}

/// The widest of the data's channels in a band, on the axis; 0 if none is there.
double widest_channel(const SpectralAxis& axis, ChannelEdges band, std::span<const Coverage> runs) {
  double widest = 0;
  for (const auto& [own, step_hz] : runs) {
    if (shared_hz(own, band) < 0) continue;
    const double hz = std::clamp(band.middle_hz(), own.low_hz, own.high_hz);
    widest = std::max(widest,
                      std::abs(axis.value_at(hz + step_hz / 2) - axis.value_at(hz - step_hz / 2)));
  }
  return widest;
}

/// Its channels lie at whole multiples of the width.
std::array<double, 2> whole_range(const SpectralAxis& axis, double width,
                                  std::span<const Coverage> runs) {
  const std::vector<ChannelEdges> bands = covered_bands(runs);
  const double one = axis.value_at(bands.front().low_hz) / width;
  const double other = axis.value_at(bands.back().high_hz) / width;
  const double first = std::ceil(std::min(one, other));
  const double last = std::floor(std::max(one, other));
  if (first > last) return {width * (one + other) / 2, width * (one + other) / 2};
  return {width * first, width * last};
}

}  // namespace

std::string SpectralAxis::format(double value) const {
  return is_velocity() ? format_velocity(value) : format_line_frequency(value);
}

std::string SpectralAxis::describe(std::vector<ChannelEdges> bands) const {
  constexpr std::size_t max_listed = 8;
  if (is_velocity()) std::ranges::reverse(bands);
  std::string text;
  for (const ChannelEdges band : std::span(bands).first(std::min(bands.size(), max_listed))) {
    const double one = value_at(band.low_hz);
    const double other = value_at(band.high_hz);
    text += fmt::format("{}{} to {}", text.empty() ? "" : ", ", format(std::min(one, other)),
                        format(std::max(one, other)));
  }
  if (bands.size() > max_listed) text += fmt::format(" and {} more", bands.size() - max_listed);
  return frame.empty() ? text : fmt::format("{} ({})", text, frame);
}

std::vector<ChannelEdges> covered_bands(std::span<const Coverage> runs) {
  std::vector<ChannelEdges> bands(runs.size());
  std::ranges::transform(runs, bands.begin(), &Coverage::band);
  return merged(bands);
}

std::vector<ChannelEdges> native_grid(std::span<const Coverage> runs, int count) {
  std::vector<ChannelEdges> grid;
  const std::vector<ChannelEdges> stretches = covered_bands(runs);
  for (const ChannelEdges stretch : stretches) {
    Coverage widest;
    for (const Coverage& run : runs) {
      if (stretch.holds(run.band.middle_hz()) && run.step_hz > (1 + typing_slack) * widest.step_hz)
        widest = run;
    }
    const double first = std::round((stretch.low_hz - widest.band.low_hz) / widest.step_hz);
    const double end = std::round((stretch.high_hz - widest.band.low_hz) / widest.step_hz);
    const bool is_cut = stretches.size() == 1 && count > 0 && count < end - first;
    const int parts = is_cut ? count : static_cast<int>(end - first);
    const double step_hz = widest.step_hz * (end - first) / parts;
    const double first_hz = widest.band.low_hz + first * widest.step_hz + step_hz / 2;
    std::ranges::copy(even_channels({}, first_hz, step_hz, parts), std::back_inserter(grid));
  }
  return grid;
}

std::vector<ChannelEdges> requested_grid(const SpectralAxis& axis, AxisRequest& request, int count,
                                         std::span<const Coverage> runs) {
  const auto [start, end] = request.range ? *request.range : whole_range(axis, request.width, runs);
  const auto reject_range = [&, start = start, end = end] {
    throw InputError(fmt::format(
        "{}-range {} to {} lies outside the data, which cover {}{}; choose a range within that{}",
        option_of(axis), axis.format(start), axis.format(end), axis.describe(covered_bands(runs)),
        axis.is_velocity() ? " for a rest frequency of " + format_line_frequency(axis.line.rest_hz)
                           : "",
        axis.is_velocity() ? ", or another --rest-frequency" : ""));
  };
  const double span = std::abs(end - start);
  if (request.width == 0 && count > 1 && span > 0) request.width = span / (count - 1);
  if (request.width == 0) {
    const ChannelEdges band = even_channels(axis, (start + end) / 2, span, 1).front();
    request.width = widest_channel(axis, band, runs);
    if (request.width == 0) reject_range();
  }
  const double channels = std::floor(span / request.width + typing_slack) + 1;
  if (channels > max_grid_channels) {
    throw InputError(fmt::format(
        "{:.0f} channels are more than the limit of {}; give a {}-width of {} or more, or a "
        "narrower range",
        channels, max_grid_channels, option_of(axis),
        axis.format(std::ceil(span / (max_grid_channels - 1)))));
  }
  if (count > 1 && count != channels) {
    throw UsageError(
        fmt::format("the range and the width make {:.0f} channels, not {}; leave out "
                    "--channels-out, or the width",
                    channels, count));
  }
  const std::vector<ChannelEdges> grid = even_channels(
      axis, start, end < start ? -request.width : request.width, static_cast<int>(channels));
  const ChannelEdges whole = hull(grid.front(), grid.back());
  const auto reaches = [&](const Coverage& run) {
    return shared_hz(run.band, whole) >= std::min(run.step_hz, grid.front().width_hz()) / 2;
  };
  if (!std::isfinite(whole.high_hz) || whole.low_hz <= 0 || std::ranges::none_of(runs, reaches))
    reject_range();
  return grid;
}

}  // namespace uvsplat
