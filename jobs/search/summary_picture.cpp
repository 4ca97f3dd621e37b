#include "jobs/search/summary_picture.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "engine/core/frames.hpp"
#include "engine/plot/captions.hpp"
#include "engine/plot/chart_frame.hpp"
#include "engine/plot/sexagesimal.hpp"
#include "engine/plot/ticks.hpp"

namespace uvsplat::search {
namespace {

constexpr int page_width = 1040;
constexpr int page_height = 920;

Box panel(int column, int row) {
  constexpr int width = 410;
  constexpr int height = 320;
  return {85 + column * (width + 105), 115 + row * (height + 100), width, height};
}

void draw_chart(Canvas& canvas, const Box& box, const Chart2d& chart, const ChartLabels& labels) {
  const auto [min, max] = std::ranges::minmax(chart.values);
  const float scale = max > min ? (Canvas::colour_count - 1) / (max - min) : 0;
  for (int y = 0; y < box.height; ++y) {
    for (int x = 0; x < box.width; ++x) {
      const float value =
          chart.values[y * chart.rows / box.height * chart.columns + x * chart.columns / box.width];
      canvas.set(box.left + x, box.bottom() - 1 - y,
                 static_cast<Canvas::Ink>((value - min) * scale));
    }
  }
  draw_frame(canvas, box, chart.bounds, labels);
}

void draw_profile(Canvas& canvas, const Box& box, const Chart2d& profile,
                  const ChartLabels& labels) {
  const auto [min, max] = std::ranges::minmax(profile.values);
  const double margin = 0.05 * (max - min) + 0.5;
  const Bounds bounds{{profile.bounds.low.x, min - margin}, {profile.bounds.high.x, max + margin}};
  const auto height_at = [&](int x) {
    return box.bottom() - 1 -
           pixel_at(profile.values[x * profile.columns / box.width], bounds.low.y, bounds.high.y,
                    box.height);
  };
  for (int x = 1; x < box.width; ++x) {
    const auto [top, bottom] = std::minmax({height_at(x - 1), height_at(x)});
    canvas.fill({box.left + x - 1, top, 2, bottom - top + 2}, Canvas::grey(0.85));
  }
  draw_frame(canvas, box, bounds, labels);
}

void draw_cut_out(Canvas& canvas, Box box, const HostImage& image) {
  const DisplayUnit unit = angle_unit_for(image.geometry.l(0));
  box.left += (box.width - box.height) / 2;
  box.width = box.height;
  draw_chart(canvas, box, chart_of(image),
             {fmt::format("Image: {:.3g} Jy/beam", std::ranges::max(image.pixels)),
              fmt::format("East ({})", unit.name), fmt::format("North ({})", unit.name)});
}

}  // namespace

std::string encode_summary_png(const Candidate& candidate, const Observation& observation) {
  Canvas canvas(page_width, page_height, ColourMap::inferno);
  canvas.write(page_width / 2, 28,
               join_captions({fmt::format("{:.1f}σ at {:.4f} s", candidate.snr, candidate.time_s),
                              fmt::format("DM {:.1f} pc/cm³", candidate.dm),
                              fmt::format("{:.3g} ms wide", 1e3 * candidate.width_s)}),
               {22, Align::centre});
  const SkyDirection at = in_j2000(candidate.direction);
  canvas.write(
      page_width / 2, 58,
      join_captions({observation_caption(observation), fmt::format("MJD {:.8f}", candidate.mjd),
                     format_right_ascension(at.ra_rad, 2) + " " +
                         format_declination(at.dec_rad, 1) + " J2000"}),
      {15, Align::centre, 0.7});
  const std::string time = "Time from the burst (ms)";
  draw_profile(canvas, panel(0, 0), candidate.profile, {"Pulse", time, "Signal-to-noise ratio"});
  draw_chart(canvas, panel(0, 1), candidate.spectrum,
             {"Dedispersed spectrum", time, "Frequency (MHz)"});
  draw_cut_out(canvas, panel(1, 0), candidate.cut_out);
  draw_chart(canvas, panel(1, 1), candidate.dm_time, {"DM and time", time, "DM (pc/cm³)"});
  return canvas.encode_png();
}

}  // namespace uvsplat::search
