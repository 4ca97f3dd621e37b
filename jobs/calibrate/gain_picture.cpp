#include "jobs/calibrate/gain_picture.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "engine/core/calendar.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "engine/plot/captions.hpp"
#include "engine/plot/chart_frame.hpp"
#include "engine/plot/font.hpp"

namespace uvsplat {
namespace {

constexpr int chart_width = 300;
constexpr int chart_height = 110;
constexpr int column_width = chart_width + 95;
constexpr int heading_height = 125;
constexpr std::size_t max_drawn_antennas = 256;
constexpr std::size_t max_drawn_frequencies = 16;

/// One table's values, as dots. Later frequencies and the second hand are lighter.
class GainChart {
 public:
  GainChart(const SolutionTable& table, double unit, double centre, double max_reach)
      : table_(table), unit_(unit) {
    double reach = 0;
    for (const double value : table.values)
      reach = std::max(reach, std::abs(value / unit - centre));
    is_flat_ = reach < 1e-4;
    reach = std::clamp(1.1 * reach, 0.01, max_reach);
    const double span = std::max((table.times_s.back() - table.times_s.front()) / 3600, 1e-3);
    bounds_ = {{-0.02 * span, centre > 0 ? std::max(centre - reach, 0.0) : -reach},
               {1.02 * span, centre + reach}};
  }

  bool is_flat() const { return is_flat_; }

  void draw(Canvas& canvas, const Box& box, std::size_t antenna, const ChartLabels& labels) const {
    const std::size_t frequencies = table_.frequencies_hz.size();
    const int dot = table_.times_s.size() < 100 ? 3 : 2;
    for (std::size_t i = 0; i < 2 * frequencies;
         i += 1 + (i % 2) * 2 * (frequencies / max_drawn_frequencies)) {
      const auto ink = static_cast<Canvas::Ink>(Canvas::colour_count * (i % 2 == 0 ? 0.1 : 0.6) +
                                                25.0 * (i - i % 2) / frequencies);
      for (std::size_t time = 0; time < table_.times_s.size(); ++time) {
        const Point at{(table_.times_s[time] - table_.times_s.front()) / 3600,
                       table_.values[table_.index(time, i / 2, antenna) + i % 2] / unit_};
        if (!bounds_.contains(at)) continue;
        canvas.fill({box.left + pixel_at(at.x, bounds_.low.x, bounds_.high.x, box.width) - 1,
                     box.bottom() - 2 - pixel_at(at.y, bounds_.low.y, bounds_.high.y, box.height),
                     dot, dot},
                    ink);
      }
    }
    draw_frame(canvas, box, bounds_, labels);
  }

 private:
  const SolutionTable& table_;
  double unit_;
  Bounds bounds_;
  bool is_flat_ = false;
};

std::vector<std::size_t> solved_antennas(const SolutionTable& table) {
  std::vector<char> is_solved(table.antennas.size());
  for (std::size_t i = 0; i < table.values.size(); ++i) {
    if (!std::isnan(table.values[i])) is_solved[i / 2 % is_solved.size()] = 1;
  }
  std::vector<std::size_t> antennas;
  for (std::size_t i = 0; i < is_solved.size() && antennas.size() < max_drawn_antennas; ++i) {
    if (is_solved[i] != 0) antennas.push_back(i);
  }
  return antennas;
}

}  // namespace

std::string encode_gains_png(const GainSolutions& solutions, const Calibration& calibration,
                             const Observation& observation) {
  const SolutionTable& table = solutions.tables.back();
  const GainChart amplitudes(solutions.tables.front(), 1, 1, 9);
  const GainChart phases(table, degree_rad, 0, 190);
  const std::vector<std::size_t> antennas = solved_antennas(table);
  const auto count = static_cast<int>(antennas.size());
  const int columns = std::clamp(static_cast<int>(std::sqrt(count)), 3, 8);
  const int row_height = (amplitudes.is_flat() ? 1 : 2) * (chart_height + 32) + 58;
  const int width = columns * column_width + 25;
  Canvas canvas(width, heading_height + (count + columns - 1) / columns * row_height,
                ColourMap::inferno);
  canvas.write(
      width / 2, 28,
      fit_text(join_captions({printable(trimmed(observation.object)), "antenna gains"}), 22, width),
      {22, Align::centre});
  const std::string notes =
      join_captions({observation_caption(observation),
                     "reference " + printable(calibration.report.reference_antenna),
                     "dark: R or X, light: L or Y"});
  canvas.write(width / 2, 58, fit_text(notes, 15, width), {15, Align::centre, 0.7});
  const std::string hours =
      fmt::format("Hours from {} UTC", iso_time(table.times_s.front()).substr(0, 19));
  for (int i = 0; i < count; ++i) {
    Box box{90 + i % columns * column_width, heading_height - 15 + i / columns * row_height,
            chart_width, chart_height};
    const std::string name = fit_text(printable(table.antennas[antennas[i]]), 16, chart_width);
    const std::string time = i + columns >= count ? hours : "";
    phases.draw(canvas, box, antennas[i], {name, amplitudes.is_flat() ? time : "", "Phase (°)"});
    box.top += chart_height + 32;
    if (!amplitudes.is_flat()) amplitudes.draw(canvas, box, antennas[i], {"", time, "Amplitude"});
  }
  return canvas.encode_png();
}

}  // namespace uvsplat
