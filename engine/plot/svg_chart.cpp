#include "engine/plot/svg_chart.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include <fmt/core.h>

#include "engine/core/text.hpp"

namespace uvsplat {
namespace {

constexpr int width = 620;
constexpr int height = 380;
constexpr double plot_left = 66;
constexpr double plot_right = width - 116;
constexpr double plot_top = 40;
constexpr double plot_bottom = height - 50;

/// Okabe and Ito's colours, which colour-blind readers can tell apart, with grey for their yellow.
constexpr std::array colours{"#d55e00", "#0072b2", "#009e73", "#cc79a7",
                             "#e69f00", "#56b4e9", "#000000", "#8a8a8a"};
constexpr std::array markers{"m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0", "m-3.5-3.5h7v7h-7z",
                             "m0-5l4.5 8h-9z", "m0-5l5 5-5 5-5-5z"};

struct ChartTick {
  double value;
  std::string label;
};

class ChartAxis {
 public:
  ChartAxis(const Chart& chart, double ChartPoint::* part,
            const std::vector<std::string>& categories, double start, double end)
      : logarithmic_(categories.empty()), start_(start), end_(end) {
    for (const std::string& name : categories)
      ticks.push_back({static_cast<double>(ticks.size()), name});
    high_ = static_cast<double>(categories.size()) - 0.5;
    if (logarithmic_) fit(chart, part);
  }

  bool shows(double value) const { return std::isfinite(value) && (!logarithmic_ || value > 0); }
  double place(double value) const {
    return start_ +
           (end_ - start_) * ((logarithmic_ ? std::log10(value) : value) - low_) / (high_ - low_);
  }

  std::vector<ChartTick> ticks;

 private:
  void fit(const Chart& chart, double ChartPoint::* part) {
    low_ = std::numeric_limits<double>::infinity();
    high_ = -low_;
    for (const ChartLine& line : chart.lines) {
      for (const ChartPoint& point : line.points) {
        if (!shows(point.*part)) continue;
        low_ = std::min(low_, std::log10(point.*part));
        high_ = std::max(high_, std::log10(point.*part));
      }
    }
    if (low_ > high_) low_ = high_ = 0;
    const double margin = std::max(0.06 * (high_ - low_), 0.4 - (high_ - low_) / 2);
    low_ -= margin;
    high_ += margin;
    const int stride = static_cast<int>((high_ - low_) / 8) + 1;
    for (auto power = static_cast<int>(std::floor(low_)); power <= high_; power += stride) {
      for (const int digit : {1, 2, 5}) {
        const double value = digit * std::pow(10.0, power);
        if ((digit > 1 && high_ - low_ > 2.6) || std::log10(value) < low_ ||
            std::log10(value) > high_)
          continue;
        ticks.push_back({value, power < -2 || power > 4 ? fmt::format("{}e{}", digit, power)
                                                        : fmt::format("{:g}", value)});
      }
    }
  }

  bool logarithmic_;
  double start_;
  double end_;
  double low_ = -0.5;
  double high_;
};

std::string text(double x, double y, std::string_view anchor, std::string_view words,
                 std::string_view more = "") {
  return fmt::format("<text x='{:.1f}' y='{:.1f}' text-anchor='{}'{}>{}</text>\n", x, y, anchor,
                     more, escape_markup(words));
}

std::string marker(double x, double y, int style, std::string_view note) {
  return fmt::format("<path d='M{:.1f} {:.1f}{}' fill='{}'><title>{}</title></path>\n", x, y,
                     markers[style % markers.size()], colours[style % colours.size()],
                     escape_markup(note));
}

std::string draw_line(const ChartLine& line, const ChartAxis& x, const ChartAxis& y) {
  std::vector<ChartPoint> points = line.points;
  std::erase_if(points,
                [&](const ChartPoint& point) { return !x.shows(point.x) || !y.shows(point.y); });
  std::ranges::sort(points, {}, &ChartPoint::x);
  std::string corners;
  std::string marks;
  for (const ChartPoint& point : points) {
    corners += fmt::format("{:.1f},{:.1f} ", x.place(point.x), y.place(point.y));
    marks += marker(x.place(point.x), y.place(point.y), line.style, point.note);
  }
  return fmt::format("<polyline points='{}' fill='none' stroke='{}' stroke-width='1.6'/>\n{}",
                     corners, colours[line.style % colours.size()], marks);
}

}  // namespace

std::string escape_markup(std::string_view text) {
  std::string escaped;
  for (const char letter : printable(text)) {
    const bool special = std::string_view("&<>\"'").find(letter) != std::string_view::npos;
    escaped += special ? fmt::format("&#{};", static_cast<int>(letter)) : std::string(1, letter);
  }
  return escaped;
}

std::string to_svg(const Chart& chart) {
  const ChartAxis x(chart, &ChartPoint::x, chart.categories, plot_left, plot_right);
  const ChartAxis y(chart, &ChartPoint::y, {}, plot_bottom, plot_top);
  std::string svg = fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {0} {1}' width='{0}' height='{1}' "
      "role='img' "
      "font-family='sans-serif' font-size='13' fill='#222'>\n<rect width='{0}' height='{1}' "
      "fill='white'/>\n",
      width, height);
  for (const ChartTick& tick : x.ticks) {
    svg += fmt::format("<path d='M{:.1f} {}V{}' stroke='#e4e4e4'/>", x.place(tick.value), plot_top,
                       plot_bottom);
    svg += text(x.place(tick.value), plot_bottom + 18, "middle", tick.label);
  }
  for (const ChartTick& tick : y.ticks) {
    svg += fmt::format("<path d='M{} {:.1f}H{}' stroke='#e4e4e4'/>", plot_left, y.place(tick.value),
                       plot_right);
    svg += text(plot_left - 7, y.place(tick.value) + 4, "end", tick.label);
  }
  svg += fmt::format("<path d='M{} {}V{}H{}' fill='none' stroke='#666'/>\n", plot_left, plot_top,
                     plot_bottom, plot_right);
  svg += text(plot_left, 24, "start", chart.title, " font-weight='bold' font-size='15'");
  svg += text((plot_left + plot_right) / 2, height - 10, "middle", chart.x_label);
  svg +=
      text(-(plot_top + plot_bottom) / 2, 18, "middle", chart.y_label, " transform='rotate(-90)'");
  double legend_y = plot_top + 10;
  for (const ChartLine& line : chart.lines) {
    svg += draw_line(line, x, y) + marker(plot_right + 20, legend_y, line.style, line.name) +
           text(plot_right + 32, legend_y + 4, "start", line.name);
    legend_y += 20;
  }
  return svg + "</svg>\n";
}

}  // namespace uvsplat
