#include "viewer/figure/figure.hpp"

#include <algorithm>
#include <cmath>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/formats/output_file.hpp"
#include "engine/plot/resample.hpp"
#include "viewer/figure/contours.hpp"
#include "viewer/figure/page.hpp"
#include "viewer/sky_picture.hpp"

namespace uvsplat::viewer {
namespace {

// In points. One panel fills a journal's column, and two its page.
constexpr double panel_side = 170;
constexpr double tick_size = 7;
constexpr double title_size = 8;
constexpr double tick_length = 3;
constexpr double thin = 0.5;
/// More than a printer resolves.
constexpr int max_painted_side = 1500;

/// A box of the page, and the values at its lower left and its upper right.
struct Panel {
  Page& page;
  Bounds box;
  Point corner;
  Point opposite;

  Point at(Point value) const {
    return {std::lerp(box.low.x, box.high.x, (value.x - corner.x) / (opposite.x - corner.x)),
            std::lerp(box.high.y, box.low.y, (value.y - corner.y) / (opposite.y - corner.y))};
  }
  void stroke(std::vector<Point> line, ImU32 colour, double width = thin,
              bool dashed = false) const {
    for (Point& point : line) point = at(point);
    page.stroke(line, colour, width, dashed);
  }
};

void draw_box(Page& page, const Bounds& box) {
  page.stroke(std::array{box.low, Point{box.high.x, box.low.y}, box.high,
                         Point{box.low.x, box.high.y}, box.low},
              IM_COL32_BLACK, thin);
}

/// `side` is −1 for the left of the edge at x, and 1 for its right.
void draw_upright_axis(Page& page, const Bounds& box, double side,
                       const std::vector<AxisTick>& ticks, const std::string& title) {
  const double x = side < 0 ? box.low.x : box.high.x;
  double widest = 0;
  for (const auto& [place, label] : ticks) {
    const double y = std::lerp(box.high.y, box.low.y, place);
    page.stroke(std::array{Point{x, y}, Point{x + side * tick_length, y}}, IM_COL32_BLACK, thin);
    page.write(label, {x + side * (tick_length + 2), y}, {side < 0 ? 1.0 : 0, 0.5}, tick_size);
    widest = std::max(widest, page.width_of(label, tick_size));
  }
  page.write(title, {x + side * (widest + 13), box.centre().y}, {0.5, 0.5}, title_size, true);
}

void draw_axes(const Panel& panel, const Axis& x, const Axis& y, const std::string& title) {
  const auto& [page, box, corner, opposite] = panel;
  draw_box(page, box);
  std::vector<AxisTick> ticks = x.ticks_between(corner.x, opposite.x, 6.5);
  std::ranges::sort(ticks, {}, &AxisTick::place);
  double free_from = 0;
  for (const auto& [place, label] : ticks) {
    const Point foot{std::lerp(box.low.x, box.high.x, place), box.high.y};
    page.stroke(std::array{foot, Point{foot.x, foot.y + tick_length}}, IM_COL32_BLACK, thin);
    const double half = page.width_of(label, tick_size) / 2;
    if (foot.x - half < free_from) continue;
    page.write(label, {foot.x, foot.y + tick_length + 3}, {0.5, 0}, tick_size);
    free_from = foot.x + half + 4;
  }
  page.write(x.title, {box.centre().x, box.high.y + 19}, {0.5, 0}, title_size);
  draw_upright_axis(page, box, -1, y.ticks_between(corner.y, opposite.y, 6.5), y.title);
  page.write(
      title, {box.low.x, box.low.y - 5}, {0, 1},
      std::min(title_size, title_size * (box.width() + 50) / page.width_of(title, title_size)));
}

/// The columns and the rows that reach into the panel.
std::pair<IndexRange, IndexRange> pixels_in(const Panel& panel, const HostImage& image,
                                            const PlanePlacement& placement) {
  const Bounds seen =
      Bounds::of(std::array{placement.pixel_of(panel.corner), placement.pixel_of(panel.opposite)});
  const auto range = [](double low, double high, double size) {
    return IndexRange{static_cast<int>(std::clamp(low, 0.0, size)),
                      static_cast<int>(std::clamp(high + 2, 0.0, size))};
  };
  return {range(seen.low.x, seen.high.x, image.geometry.width),
          range(seen.low.y, seen.high.y, image.geometry.height)};
}

ImU32 ink_at(Palette palette, double fraction) {
  return ImColor(palette_colour(palette, fraction));
}

void paint_pixels(const Panel& panel, const SkyPicture& picture) {
  const HostImage& image = picture.plane->host();
  const PlanePlacement placement = PlanePlacement::on_sky(image.geometry);
  const auto [columns, rows] = pixels_in(panel, image, placement);
  if (columns.empty() || rows.empty()) return;
  HostImage seen({columns.size(), rows.size()});
  std::vector<float> row(image.geometry.width);
  for (int y = rows.begin; y < rows.end; ++y) {
    copy_visible_row(image, y, row);
    std::copy_n(&row[columns.begin], columns.size(), &seen.at(0, y - rows.begin));
  }
  const int width = std::min(columns.size(), max_painted_side);
  const std::vector<float> values = resample_for_display(seen, picture.plane->levels, width,
                                                         std::min(rows.size(), max_painted_side));
  const PlaneStyle& style = picture.style;
  std::vector<ImU32> colours(values.size());
  std::ranges::transform(values, colours.begin(), [&](float value) {
    return std::isnan(value) ? IM_COL32_WHITE
                             : ink_at(style.palette, style.stretch.fraction(value));
  });
  panel.page.paint(colours, width,
                   panel.at(placement.value_of({columns.begin - 0.5, rows.begin - 0.5})),
                   panel.at(placement.value_of({columns.end - 0.5, rows.end - 0.5})),
                   style.smooth && !style.sparse);
}

/// Negative ones are dashed.
void draw_layer(const Panel& panel, const ContourLayer& layer,
                const std::function<ImU32(double)>& colour_at) {
  if (!layer.plane || !(layer.lowest > 0)) return;
  const auto [columns, rows] = pixels_in(panel, layer.plane->host(), layer.placement);
  for (const double extreme : {layer.plane->levels.maximum, layer.plane->levels.minimum}) {
    for (int power = 0; std::ldexp(layer.lowest, power) < std::abs(extreme); ++power) {
      const double level = std::copysign(std::ldexp(layer.lowest, power), extreme);
      for (std::vector<Point>& line : trace_contours(layer.plane->host(), columns, rows, level)) {
        for (Point& point : line) point = layer.placement.value_of(point);
        panel.stroke(line, colour_at(level), 0.35, level < 0);
      }
    }
  }
}

void draw_beam(const Panel& panel, const Beam& beam) {
  std::vector<Point> outline = beam_outline(beam);
  for (Point& point : outline) point = panel.at(point);
  const Bounds extent = Bounds::of(outline);
  for (Point& point : outline)
    point = {point.x - extent.low.x + panel.box.low.x + 6,
             point.y - extent.high.y + panel.box.high.y - 6};
  outline.push_back(outline.front());
  panel.page.fill(outline, IM_COL32(200, 200, 200, 255));
  panel.page.stroke(outline, IM_COL32_BLACK, 0.3);
}

void draw_bar(Page& page, const Bounds& bar, const SkyPicture& picture) {
  std::vector<ImU32> colours(256);
  for (std::size_t i = 0; i < colours.size(); ++i)
    colours[i] = ink_at(picture.style.palette, static_cast<double>(i) / 255);
  page.paint(colours, 1, {bar.low.x, bar.high.y}, {bar.high.x, bar.low.y}, false);
  draw_box(page, bar);
  std::vector<AxisTick> ticks;
  for (const double value : stretch_ticks(picture.style.stretch, 16 / bar.height()))
    ticks.push_back({picture.style.stretch.fraction(value), tick_label(value / picture.unit.size)});
  draw_upright_axis(page, bar, 1, ticks, picture.unit.name);
}

void draw_sky(Page& page, const Bounds& box, const SkyPicture& picture) {
  const Panel panel{page, box, picture.corner, picture.opposite};
  const ImageGeometry& geometry = picture.plane->host().geometry;
  const auto contrasting = [&](double value) {
    const ImVec4 beneath =
        palette_colour(picture.style.palette, picture.style.stretch.fraction(value));
    return 0.3 * beneath.x + 0.6 * beneath.y + 0.1 * beneath.z > 0.55 ? IM_COL32_BLACK
                                                                      : IM_COL32_WHITE;
  };
  page.clipped(box, [&] {
    paint_pixels(panel, picture);
    draw_layer(panel,
               {picture.plane, PlanePlacement::on_sky(geometry), picture.style.lowest_contour},
               contrasting);
    draw_layer(panel, picture.overlay, [&](double) {
      return contrasting(0) == IM_COL32_WHITE ? colours::overlay : IM_COL32_BLACK;
    });
    for (const auto& [from, to] : picture.vectors) {
      panel.stroke({from, to}, IM_COL32_BLACK, 1);
      panel.stroke({from, to}, IM_COL32_WHITE);
    }
    for (const Polygon& region : picture.regions) {
      std::vector<Point> outline = region.corners();
      outline.push_back(outline.front());
      panel.stroke(outline, IM_COL32(0, 170, 90, 255), 0.7);
    }
    if (picture.beam) draw_beam(panel, *picture.beam);
  });
  const auto [x, y] = picture.axes(geometry.scale_rad, {4, 5});
  draw_axes(panel, x, y, picture.title);
  draw_bar(page, {{box.high.x + 5, box.low.y}, {box.high.x + 12, box.high.y}}, picture);
}

void draw_spectrum(Page& page, const Bounds& box, const SpectrumPicture& spectrum) {
  const auto [low, high] = spectrum.bounds();
  const Panel panel{page, box, low, high};
  page.clipped(box, [&] {
    panel.stroke({{low.x, 0}, {high.x, 0}}, IM_COL32(150, 150, 150, 255), thin, true);
    for (const std::vector<Point>& piece : spectrum.steps())
      panel.stroke(piece, IM_COL32_BLACK, 0.8);
  });
  draw_axes(panel, spectrum.x, spectrum.y, spectrum.title);
}

}  // namespace

void check_figure_name(const std::filesystem::path& path) {
  const std::string extension = lower_case(path.extension().string());
  require(extension == ".pdf" || extension == ".svg" || extension == ".png",
          "a figure's name must end in .pdf, .svg or .png");
}

void write_figure(const std::filesystem::path& path, std::span<const SkyPicture> pictures,
                  const SpectrumPicture* spectrum) {
  const SkyPicture& first = pictures.front();
  const double aspect =
      std::abs((first.opposite.y - first.corner.y) / (first.opposite.x - first.corner.x));
  const Point inner{panel_side / std::max(aspect, 1.0), panel_side * std::min(aspect, 1.0)};
  double left = 38;
  Page measure(path, {1, 1});
  for (const AxisTick& tick :
       first.axes(first.plane->host().geometry.scale_rad, {4, 5}).second.ticks)
    left = std::max(left, measure.width_of(tick.label, tick_size) + 22);
  const Point cell{left + inner.x + 58, 18 + inner.y + 32};
  const std::size_t count = pictures.size() + (spectrum ? 1 : 0);
  const std::size_t rows = (count + 1) / 2;
  Page page(path, {count > 1 ? 2 * cell.x : cell.x, static_cast<double>(rows) * cell.y});
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t row = i / 2;
    const Point low{static_cast<double>(i % 2) * cell.x + left,
                    static_cast<double>(row) * cell.y + 18};
    if (i < pictures.size()) {
      draw_sky(page, {low, {low.x + inner.x, low.y + inner.y}}, pictures[i]);
    } else {
      draw_spectrum(page, {low, {low.x + inner.x + 48, low.y + inner.y}}, *spectrum);
    }
  }
  write_text_file(path, page.finish());
}

}  // namespace uvsplat::viewer
