#include "engine/sky/jones_screens.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include <fmt/core.h>

#include "engine/core/calendar.hpp"
#include "engine/core/celestial.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/input_file.hpp"

namespace uvsplat {
namespace {

/// How many pixels past the centre of an outermost pixel a screen still holds.
constexpr double reach_past_edge = 1.001;

/// Lagrange's weights for the pixels nearest to `place`.
IndexRange interpolate(double place, int pixels,
                       std::array<double, JonesScreens::max_taps>& weights) {
  const int taps = std::min(pixels, JonesScreens::max_taps);
  const double nearest_first = std::floor(place) + 1 - 0.5 * JonesScreens::max_taps;
  const auto first = static_cast<int>(std::clamp<double>(nearest_first, 0, pixels - taps));
  for (int tap = 0; tap < taps; ++tap) {
    weights[tap] = 1;
    for (int other = 0; other < taps; ++other) {
      if (other != tap) weights[tap] *= (place - first - other) / (tap - other);
    }
  }
  return {first, first + taps};
}

std::string describe_time(double time_s) {
  const std::string text = iso_time(time_s);
  return text.empty() ? fmt::format("{:g} s", time_s) : text;
}

template <class Format>
std::string describe_span(const ScreenAxis& axis, Format format) {
  return fmt::format("{} to {}", format(axis.first - 0.5 * axis.step),
                     format(axis.first + (axis.count - 0.5) * axis.step));
}

}  // namespace

int ScreenAxis::nearest(double value) const {
  if (step == 0) return static_cast<int>(std::ranges::upper_bound(edges, value) - edges.begin());
  return static_cast<int>(std::clamp(std::ceil((value - first) / step - 0.5), 0.0, count - 1.0));
}

bool ScreenAxis::covers(double value) const {
  return step == 0 || std::abs((value - first) / step - nearest(value)) <= 0.501;
}

JonesScreens::JonesScreens(ScreenLayout layout, std::vector<float> values, SkyDirection centre,
                           bool circular_feeds)
    : layout_(std::move(layout)),
      values_(std::move(values)),
      centre_(std::move(centre)),
      circular_feeds_(circular_feeds) {}

std::array<double, 2> JonesScreens::pixel_at(double l, double m) const {
  constexpr double nowhere = std::numeric_limits<double>::quiet_NaN();
  if (layout_.pixel_at) {
    const auto [x, y] =
        layout_.pixel_at(direction_at(l, m, centre_)).value_or(Point{nowhere, nowhere});
    return {x, y};
  }
  DirectionCosines seen{l, m, 1 + n_minus_1(l * l + m * m)};
  // Going through RA and Dec would lose the digits of a microarcsecond field.
  if (centre_.ra_rad != layout_.direction.ra_rad || centre_.dec_rad != layout_.direction.dec_rad)
    seen = cosines_of(direction_at(l, m, centre_), layout_.direction);
  if (!(seen.n > 0)) return {nowhere, nowhere};
  return {layout_.reference_x + seen.l / layout_.step_l,
          layout_.reference_y + seen.m / layout_.step_m};
}

JonesScreens::Stencil JonesScreens::stencil(double l, double m) const {
  const auto within = [](double place, int pixels) {
    return std::isnan(place) ? 0
                             : std::clamp(place, -reach_past_edge, pixels - 1 + reach_past_edge);
  };
  const auto [x, y] = pixel_at(l, m);
  Stencil result;
  result.columns = interpolate(within(x, layout_.width), layout_.width, result.along_x);
  result.rows = interpolate(within(y, layout_.height), layout_.height, result.along_y);
  return result;
}

const float* JonesScreens::plane(int screen, int part) const {
  return &values_[(static_cast<std::size_t>(screen) * layout_.parts + part) * layout_.width *
                  layout_.height];
}

double JonesScreens::value(int screen, int part, const Stencil& where) const {
  if (layout_.parts == 4 && part >= 2) {
    if (part < 6) return 0;
    part -= 4;
  }
  const float* pixels = plane(screen, part) + where.columns.begin;
  double sum = 0;
  for (int y = 0; y < where.rows.size(); ++y) {
    const float* row = pixels + static_cast<std::size_t>(where.rows.begin + y) * layout_.width;
    double in_row = 0;
    for (int x = 0; x < where.columns.size(); ++x) in_row += where.along_x[x] * row[x];
    sum += where.along_y[y] * in_row;
  }
  return sum;
}

Jones JonesScreens::jones(int screen, const Stencil& where, double frequency_hz) const {
  if (is_tec()) {
    const auto gain = std::polar(1.0, value(screen, 0, where) * tec_phase_rad_hz / frequency_hz);
    return {gain, 0, 0, gain};
  }
  Jones matrix;
  for (int i = 0; i < 4; ++i)
    matrix[i] = {value(screen, 2 * i, where), value(screen, 2 * i + 1, where)};
  return matrix;
}

double JonesScreens::roughness(int screen) const {
  const std::size_t width = layout_.width;
  double sum = 0;
  for (int part = 0; part < layout_.parts; ++part) {
    const float* pixels = plane(screen, part);
    for (std::size_t i = 0; i < width * layout_.height; ++i) {
      if (i % width != 0) sum += std::pow(pixels[i] - pixels[i - 1], 2);
      if (i >= width) sum += std::pow(pixels[i] - pixels[i - width], 2);
    }
  }
  return sum;
}

void JonesScreens::check_antenna(int antenna) const {
  if (antenna >= 0 && antenna < layout_.antennas) return;
  reject_input(layout_.path,
               fmt::format("has screens for antennas 0 to {}, but the data use antenna {}; give "
                           "one for every row of the antenna table",
                           layout_.antennas - 1, antenna));
}

void JonesScreens::check_time(double time_s) const {
  if (layout_.times.covers(time_s)) return;
  reject_input(layout_.path,
               fmt::format("its TIME axis covers {}, but the data have a sample at {}; give "
                           "screens for all their times, as Modified Julian Dates in seconds",
                           describe_span(layout_.times, describe_time), describe_time(time_s)));
}

void JonesScreens::check_frequency(double frequency_hz) const {
  if (layout_.frequencies.covers(frequency_hz)) return;
  reject_input(layout_.path,
               fmt::format("its FREQ axis covers {}, but the data have a channel at {}; give "
                           "screens for all their frequencies",
                           describe_span(layout_.frequencies, format_frequency),
                           format_frequency(frequency_hz)));
}

void JonesScreens::check_direction(double l, double m, std::string_view what) const {
  const auto holds = [](double place, int pixels) {
    return place >= -reach_past_edge && place <= pixels - 1 + reach_past_edge;
  };
  const auto [x, y] = pixel_at(l, m);
  if (holds(x, layout_.width) && holds(y, layout_.height)) return;
  reject_input(
      layout_.path,
      fmt::format("its screens, {} x {} about a point {} from the phase centre, do not cover {}, "
                  "{} from that centre; give screens of that part of the sky",
                  format_angle(layout_.width * std::abs(layout_.step_l)),
                  format_angle(layout_.height * std::abs(layout_.step_m)),
                  format_angle(separation_rad(layout_.direction, centre_)), what,
                  format_angle(std::asin(std::min(std::hypot(l, m), 1.0)))));
}

void JonesScreens::check_image(const ImageGeometry& geometry) const {
  for (const int y : {0, geometry.centre_y(), geometry.height - 1}) {
    for (const int x : {0, geometry.centre_x(), geometry.width - 1}) {
      if (geometry.on_sky(x, y)) check_direction(geometry.l(x), geometry.m(y), "the image's edge");
    }
  }
}

ScreenSteps JonesScreens::steps_of(const SampleSet& samples) const {
  ScreenSteps steps;
  const auto include = [](IndexRange& range, int step) { range = hull(range, {step, step + 1}); };
  for (const SampleChunk& chunk : samples) {
    const auto any_kept = [&](std::size_t first, std::size_t stride, std::size_t count) {
      for (std::size_t i = 0; i < count; ++i) {
        if (chunk.weight[first + i * stride] > 0) return true;
      }
      return false;
    };
    for (std::size_t row = 0; row < chunk.rows(); ++row) {
      if (!any_kept(row * chunk.channels(), 1, chunk.channels())) continue;
      check_antenna(chunk.antenna1[row]);
      check_antenna(chunk.antenna2[row]);
      check_time(chunk.time_s[row]);
      include(steps.times, layout_.times.nearest(chunk.time_s[row]));
    }
    for (std::size_t channel = 0; channel < chunk.channels(); ++channel) {
      if (!any_kept(channel, chunk.channels(), chunk.rows())) continue;
      check_frequency(chunk.frequency_hz[channel]);
      include(steps.frequencies, layout_.frequencies.nearest(chunk.frequency_hz[channel]));
    }
  }
  return steps;
}

}  // namespace uvsplat
