#include "engine/plot/preview.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>
#include <vector>

#include "engine/core/parallel.hpp"
#include "engine/core/text.hpp"
#include "engine/plot/canvas.hpp"
#include "engine/plot/captions.hpp"
#include "engine/plot/font.hpp"
#include "engine/plot/resample.hpp"
#include "engine/plot/ticks.hpp"

namespace uvsplat {
namespace {

// Lengths are in screen pixels.
constexpr int longest_side = 800;
constexpr int shortest_side = 48;
constexpr int shortest_bar = 320;
constexpr int narrowest_page = 860;
constexpr int page_margin = 22;
constexpr int tick_length = 7;
constexpr int label_offset = tick_length + 5;
constexpr float tick_size = 16;
constexpr float label_size = 18;
constexpr double blank_darkness = 0.16;

struct Tick {
  double fraction;    ///< Of the axis, from the left or the bottom.
  std::string label;  ///< Minor ticks have none.
};

struct Axis {
  std::string title;
  std::vector<Tick> ticks;

  /// How far from the frame the title of a vertical axis stands.
  int title_offset() const {
    int widest = 0;
    for (const Tick& tick : ticks) widest = std::max(widest, text_width(tick.label, tick_size));
    return label_offset + widest + 19;
  }
};

/// Pixels are even in direction cosines and ticks mark angles, which differs in wide fields.
double offset_rad(double cosine) {
  return std::asin(std::clamp(cosine, -1.0, 1.0));
}

/// `first` and `last` are the direction cosines at the two ends of the axis.
Axis offset_axis(std::string_view name, double first, double last, int length,
                 const DisplayUnit& unit) {
  const double low = offset_rad(std::min(first, last)) / unit.size;
  const double high = offset_rad(std::max(first, last)) / unit.size;
  const double step =
      round_step(high - low, std::clamp(length / 30.0, 1.0, std::max(4.0, length / 75.0)));
  const double minor_step = round_step(step, 5);
  Axis axis{std::string(name) + " offset (" + unit.name + ")"};
  for (const double value : multiples_between(low, high, minor_step)) {
    const double angle = value * unit.size;
    // Ticks crowd together towards the horizon.
    const double spacing = step * unit.size * std::cos(angle) * length / std::abs(last - first);
    const bool major = std::abs(std::remainder(value, step)) < minor_step / 2 && spacing > 28;
    axis.ticks.push_back(
        {(std::sin(angle) - first) / (last - first), major ? tick_label(value) : ""});
  }
  return axis;
}

Axis brightness_axis(const Stretch& stretch, std::string_view plain_unit, int length) {
  const DisplayUnit unit =
      brightness_unit_for(std::max(std::abs(stretch.low), std::abs(stretch.high)), plain_unit);
  Axis axis{unit.name};
  for (const double value : stretch_ticks(stretch, 40.0 / length)) {
    axis.ticks.push_back({stretch.fraction(value), tick_label(value / unit.size)});
  }
  return axis;
}

struct Layout {
  Box page;
  Box panel;
  Box bar;
  Axis east;
  Axis north;
  Axis brightness;
};

Layout lay_out(const ImageGeometry& geometry, const Stretch& stretch, std::string_view plain_unit) {
  const int longest = std::max(geometry.width, geometry.height);
  const auto side = [&](double pixels) {
    return std::max(shortest_side, static_cast<int>(std::lround(pixels * longest_side / longest)));
  };
  Layout layout{.panel = {.width = side(geometry.width), .height = side(geometry.height)}};
  Box& panel = layout.panel;
  Box& bar = layout.bar;
  bar = {.top = 92, .width = 24, .height = std::max(panel.height, shortest_bar)};

  const double half = geometry.scale_rad / 2;
  const DisplayUnit unit = angle_unit_for(offset_rad(longest * half));
  layout.east = offset_axis("Right ascension", geometry.l(0) + half,
                            geometry.l(geometry.width) + half, panel.width, unit);
  layout.north = offset_axis("Declination", geometry.m(0) - half,
                             geometry.m(geometry.height) - half, panel.height, unit);
  layout.brightness = brightness_axis(stretch, plain_unit, bar.height);

  constexpr int bar_gap = 22;
  const int left = layout.north.title_offset() + 8;
  const int right = bar_gap + bar.width + layout.brightness.title_offset() + 8;
  const int content = left + panel.width + right;
  layout.page = {.width = std::max(content + 2 * page_margin, narrowest_page),
                 .height = bar.bottom() + 112};
  panel.left = (layout.page.width - content) / 2 + left;
  panel.top = bar.top + (bar.height - panel.height) / 2;
  bar.left = panel.right() + bar_gap;
  return layout;
}

enum class Side { left, bottom, right };

void draw_axis(Canvas& canvas, const Box& box, Side side, const Axis& axis) {
  const Canvas::Ink black = Canvas::grey(1);
  for (const Tick& tick : axis.ticks) {
    const int length = tick.label.empty() ? tick_length / 2 : tick_length;
    const int x = box.left + static_cast<int>(tick.fraction * box.width);
    const int y = box.bottom() - 1 - static_cast<int>(tick.fraction * box.height);
    if (side == Side::bottom) {
      canvas.fill({x, box.bottom() + 1, 1, length}, black);
      canvas.write(x, box.bottom() + label_offset + 9, tick.label, {tick_size, Align::centre});
    } else if (side == Side::left) {
      canvas.fill({box.left - 1 - length, y, length, 1}, black);
      canvas.write(box.left - label_offset, y, tick.label, {tick_size, Align::end});
    } else {
      canvas.fill({box.right() + 1, y, length, 1}, black);
      canvas.write(box.right() + label_offset, y, tick.label, {tick_size, Align::start});
    }
  }
  const TextStyle style{label_size, Align::centre, 1, side != Side::bottom};
  if (side == Side::bottom) {
    canvas.write(box.left + box.width / 2, box.bottom() + 51, axis.title, style);
  } else {
    const int offset = axis.title_offset();
    const int x = side == Side::left ? box.left - offset : box.right() + offset;
    canvas.write(x, box.top + box.height / 2, axis.title, style);
  }
}

void draw_pixels(Canvas& canvas, const Box& panel, const std::vector<float>& values,
                 const Stretch& stretch, Canvas::Ink blank) {
  // A search among the values at which the colour changes is much faster than the stretch itself.
  std::array<float, 256> steps;
  steps.fill(NAN);  // No value reaches these.
  for (int i = 1; i < Canvas::colour_count; ++i) {
    const double step = stretch.value(static_cast<double>(i) / Canvas::colour_count);
    steps[i] = static_cast<float>(step);
    if (steps[i] < step) steps[i] = std::nextafter(steps[i], INFINITY);
  }
  parallel_for(panel.height, [&](std::size_t row) {
    const int y = panel.bottom() - 1 - static_cast<int>(row);
    const std::span<const float> line(&values[row * panel.width], panel.width);
    // Counting, first by eights, vectorises and has no branch for noise to mislead.
    std::array<int, longest_side> inks{};
    for (int ink = 8; ink < Canvas::colour_count; ink += 8) {
      for (std::size_t x = 0; x < line.size(); ++x) inks[x] += line[x] >= steps[ink] ? 8 : 0;
    }
    for (std::size_t x = 0; x < line.size(); ++x) {
      const float* fine = &steps[inks[x]];
      int passed = 0;
      for (int i = 1; i < 8; ++i) passed += line[x] >= fine[i] ? 1 : 0;
      inks[x] += passed;
    }
    for (int x = 0; x < panel.width; ++x)
      canvas.set(panel.left + x, y, std::isnan(line[x]) ? blank : inks[x]);
  });
  canvas.outline(panel, Canvas::grey(1));
}

void draw_bar(Canvas& canvas, const Box& bar) {
  for (int row = 0; row < bar.height; ++row) {
    canvas.fill({bar.left, bar.bottom() - 1 - row, bar.width, 1},
                row * Canvas::colour_count / bar.height);
  }
  canvas.outline(bar, Canvas::grey(1));
}

/// The half-power ellipse, to scale, on a white card in the lower left corner. A beam that would
/// hide much of the image is left to the caption.
void draw_beam(Canvas& canvas, const Box& panel, const ImageGeometry& geometry, const Beam& beam) {
  const double rad_per_x = geometry.scale_rad * geometry.width / panel.width;
  const double rad_per_y = geometry.scale_rad * geometry.height / panel.height;
  const double sine = std::sin(beam.position_angle_rad);
  const double cosine = std::cos(beam.position_angle_rad);
  const double extent =
      std::max(std::hypot(beam.major_rad * sine, beam.minor_rad * cosine) / rad_per_x,
               std::hypot(beam.major_rad * cosine, beam.minor_rad * sine) / rad_per_y);
  const bool fits = extent < 0.4 * std::min(panel.width, panel.height);
  if (!fits) return;
  const int side = (static_cast<int>(extent) + 14) | 1;
  const Box card{panel.left + 10, panel.bottom() - 10 - side, side, side};
  constexpr int samples = 6;
  const auto inside = [&](int x, int y) {
    const double east = (side / 2.0 - (x + 0.5) / samples) * rad_per_x;
    const double north = (side / 2.0 - (y + 0.5) / samples) * rad_per_y;
    const double along = (east * sine + north * cosine) / beam.major_rad;
    const double across = (east * cosine - north * sine) / beam.minor_rad;
    return along * along + across * across <= 0.25;
  };
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; ++x) {
      int hits = 0;
      for (int i = 0; i < samples * samples; ++i) {
        hits += inside(x * samples + i % samples, y * samples + i / samples);
      }
      canvas.set(card.left + x, card.top + y, Canvas::grey(0.75 * hits / (samples * samples)));
    }
  }
}

void draw_captions(Canvas& canvas, const Layout& layout, const PreviewOptions& options,
                   const std::string& footer) {
  const int x = layout.panel.left + layout.panel.width / 2;
  const int room = 2 * (std::min(x, layout.page.width - x) - page_margin);
  const auto write = [&](int y, const std::string& text, float size, double darkness) {
    canvas.write(x, y, fit_text(text, size, room), {size, Align::centre, darkness});
  };
  const Observation& observation = options.observation;
  write(35, join_captions({printable(trimmed(observation.object)), options.title}), 25, 1);
  write(67, observation_caption(observation), 17, 0.75);
  write(layout.page.height - 26, footer, 15, 0.75);
}

}  // namespace

std::string encode_preview_png(const HostImage& image, const PreviewOptions& options) {
  const ImageGeometry& geometry = image.geometry;
  const bool drawable = !image.pixels.empty() && geometry.scale_rad > 0;
  if (!drawable) throw std::invalid_argument("a preview needs pixels and a positive scale");
  const ImageLevels levels = measure_levels(image);
  Stretch stretch = automatic_stretch(levels);
  if (options.linear_map) {
    constexpr double shown_percent = 97;
    if (const auto [low, high] = percentile_limits(image, shown_percent); high > low)
      stretch = {StretchKind::linear, low, high};
  }
  const Layout layout = lay_out(geometry, stretch, options.unit);
  const Box& panel = layout.panel;

  Canvas canvas(layout.page.width, layout.page.height,
                options.linear_map.value_or(ColourMap::inferno));
  draw_pixels(canvas, panel, resample_for_display(image, levels, panel.width, panel.height),
              stretch, Canvas::grey(options.linear_map ? 0 : blank_darkness));
  draw_bar(canvas, layout.bar);
  draw_axis(canvas, panel, Side::bottom, layout.east);
  draw_axis(canvas, panel, Side::left, layout.north);
  draw_axis(canvas, layout.bar, Side::right, layout.brightness);
  std::string footer = centre_caption(options.observation.phase_centre, geometry.scale_rad);
  if (options.beam && options.beam->major_rad > 0 && options.beam->minor_rad > 0) {
    draw_beam(canvas, panel, geometry, *options.beam);
    footer = join_captions({footer, beam_caption(*options.beam)});
  }
  draw_captions(canvas, layout, options, footer);
  return canvas.encode_png();
}

}  // namespace uvsplat
