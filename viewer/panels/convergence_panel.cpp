#include <cmath>

#include <fmt/core.h>

#include "engine/core/text.hpp"
#include "viewer/panels/panels.hpp"

namespace uvsplat::viewer {
namespace {

struct Series {
  const char* title;
  double CycleRecord::* value;
  ImU32 colour;
};

constexpr std::array<Series, 3> all_series{{{"model", &CycleRecord::model_flux_jy, colours::model},
                                            {"peak", &CycleRecord::peak_jy, colours::warning},
                                            {"rms", &CycleRecord::rms_jy, colours::accent}}};

/// The cycles that led to the present model, without those that were undone.
std::vector<CycleRecord> kept_cycles(const CleanProgress& clean) {
  std::vector<CycleRecord> kept;
  for (const CycleRecord& record : clean.history) {
    while (!kept.empty() && kept.back().components >= record.components) kept.pop_back();
    kept.push_back(record);
  }
  std::erase_if(kept,
                [&](const auto& record) { return record.components > clean.current.components; });
  return kept;
}

/// Components against log₁₀ of the flux, for the records that have one.
std::vector<Point> curve(const std::vector<CycleRecord>& history, const Series& series) {
  std::vector<Point> points;
  for (const CycleRecord& record : history) {
    const double level = std::log10(std::abs(record.*series.value));
    if (std::isfinite(level)) points.push_back({1.0 * record.components, level});
  }
  return points;
}

Axis decade_axis(const Plot& plot) {
  const double low = plot.to_value(plot.area().high).y;
  const double high = plot.to_value(plot.area().low).y;
  Axis axis;
  for (const double power : multiples_between(low, high, std::ceil((high - low) / 6))) {
    axis.ticks.push_back({(power - low) / (high - low), flux_text(std::pow(10, power))});
  }
  return axis;
}

const char* outcome(const State& state) {
  const std::optional<CleanStop>& stop = state.shown->clean.stop;
  if (!stop) return state.request.cleaning ? "running" : "paused";
  return std::array{"at the threshold", "at the noise", "as deep as the data support",
                    "component limit",  "cycle limit",  "cycle limit in the mask",
                    "stalled",          "diverged",     "a negative peak"}
      .at(static_cast<int>(*stop));
}

}  // namespace

void convergence_panel(State& state, const Area& area) {
  const CleanProgress& clean = state.shown->clean;
  const std::vector<CycleRecord> history = kept_cycles(clean);
  std::vector<Point> all;
  for (const Series& series : all_series)
    std::ranges::copy(curve(history, series), std::back_inserter(all));
  if (all.empty()) {
    placeholder(area, state.request.cleaning ? "CLEAN starts when the image is ready."
                                             : "Press Run or Step to clean the image.");
    return;
  }
  const Bounds data = Bounds::of(all);
  const double most = std::max(data.high.x, 4.0);
  const double headroom = 0.3 * data.height() + 0.5;
  View fixed;
  const Plot plot(
      "plot.convergence", area,
      {.home = {{-0.02 * most, data.low.y - headroom / 2}, {1.04 * most, data.high.y + headroom}},
       .has_colour_bar = false,
       .left_margin = plot_margin},
      fixed, false);
  if (!plot.usable()) return;
  plot.fill_background();
  ImDrawList& list = *ImGui::GetWindowDrawList();
  for (const Series& series : all_series) {
    const std::vector<Point> points = curve(history, series);
    if (points.empty()) continue;
    plot.outline(points, series.colour, false);
    for (const Point& point : std::span(points).last(points.size() > 40 ? 1 : points.size()))
      list.AddCircleFilled(plot.to_screen(point), em(0.16F), series.colour, 8);
    const ImVec2 end = plot.to_screen(points.back());
    plot.clipped([&] {
      const float left =
          std::max(end.x - ImGui::CalcTextSize(series.title).x, plot.area().low.x + em(0.4F));
      list.AddText({left, end.y + em(&series == &all_series.back() ? 0.15F : -1.15F)},
                   series.colour, series.title);
    });
  }
  plot.draw_axes({"Components"}, decade_axis(plot));
  plot.label(fmt::format("{}: {}", with_commas(clean.current.components), outcome(state)), {0, 0},
             clean.stop == CleanStop::diverged ? colours::warning : colours::text);

  if (const auto at = plot.pointer()) {
    const CycleRecord& nearest = *std::ranges::min_element(
        history, {},
        [&](const CycleRecord& record) { return std::abs(record.components - at->x); });
    state.readout =
        fmt::format("Cycle {}: {}, model {}, residual peak {}, rms {}", nearest.cycle,
                    counted(nearest.components, "component"), flux_text(nearest.model_flux_jy),
                    flux_text(nearest.peak_jy), flux_text(nearest.rms_jy));
  }
}

}  // namespace uvsplat::viewer
