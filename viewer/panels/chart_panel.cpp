#include <fmt/format.h>

#include "engine/plot/captions.hpp"
#include "viewer/panels/panels.hpp"

namespace uvsplat::viewer {
namespace {

using live::ChartX;
using live::ChartY;

/// To the next baseline, or triangle, in the order of the antennas' numbers.
void step_antennas(live::ChartRequest& chart, const live::OpenData& data, bool forwards) {
  const std::size_t count = chart.y == ChartY::closure_phase ? 3 : 2;
  if (data.antennas.size() < count) return;
  std::vector<char> is_in;
  is_in.reserve(data.antennas.size());
  for (const auto& [number, name] : data.antennas)
    is_in.push_back(std::ranges::count(std::span(chart.antennas).first(count), number) > 0);
  if (std::cmp_equal(std::ranges::count(is_in, 1), count)) {
    forwards ? std::ranges::prev_permutation(is_in).found
             : std::ranges::next_permutation(is_in).found;
  } else {
    for (std::size_t i = 0; i < is_in.size(); ++i) is_in[i] = i < count;
  }
  auto chosen = chart.antennas.begin();
  auto mark = is_in.begin();
  for (const auto& [number, name] : data.antennas) {
    if (*mark++ != 0) *chosen++ = number;
  }
}

void quantity_row(State& state, const Area& area) {
  live::ChartRequest& chart = state.request.chart;
  const live::OpenData& data = *state.shown->data;
  const float gap = em(0.15F);
  const float part = std::floor((area.width() - em(1.5F) - 3 * gap) / 4.8F);
  ImGui::SetCursorScreenPos({area.low.x + em(0.5F), area.low.y});
  ImGui::SetNextItemWidth(1.4F * part);
  bool changed =
      choice("chart.y", "What is plotted", {"amplitude", "phase", "closure phase"}, chart.y);
  const bool closes = chart.y == ChartY::closure_phase;
  if (changed && closes && std::ranges::count(chart.antennas, any_antenna) > 0) {
    chart.antennas.fill(any_antenna);
    step_antennas(chart, data, true);
  }
  if (!closes) {
    ImGui::SameLine(0, gap);
    ImGui::SetNextItemWidth(1.4F * part);
    changed |=
        choice("chart.x", "What it is plotted against", {"distance", "time", "frequency"}, chart.x);
  }
  for (int i = 0; i < (closes ? 3 : 2); ++i) {
    ImGui::SameLine(0, gap);
    ImGui::SetNextItemWidth(part);
    antenna_choice(fmt::format("chart.antenna{}", i),
                   closes ? "A corner of the triangle" : "Show only this antenna's baselines", data,
                   closes ? nullptr : "all", chart.antennas[i]);
  }
  if (changed) state.chart_view = {};
}

void series_row(State& state, const Area& area) {
  live::ChartRequest& chart = state.request.chart;
  ImGui::SetCursorScreenPos({area.low.x + em(0.5F), area.low.y});
  const auto toggle = [](const std::string& title, const char* tip, ImU32 colour, bool& shown) {
    ImGui::PushStyleColor(ImGuiCol_Text, colour);
    checkbox("chart." + title, title, tip, shown);
    ImGui::PopStyleColor();
    ImGui::SameLine();
  };
  toggle("Data", "Flagged samples are grey", colours::text, chart.data);
  toggle("Model", "The visibilities of the model", colours::model, chart.model);
  toggle("Residual", "The data less the model", colours::residual, chart.residual);
  if (button("chart.before", "◀", "The baseline or the triangle before"))
    step_antennas(chart, *state.shown->data, false);
  ImGui::SameLine(0, em(0.15F));
  if (button("chart.next", "▶", "The next baseline or triangle"))
    step_antennas(chart, *state.shown->data, true);
}

std::pair<Axis, Axis> chart_axes(const live::Chart& chart, const View& view) {
  const bool closes = chart.request.y == ChartY::closure_phase;
  const DisplayUnit flux = brightness_unit_for(chart.bounds.high.y, "Jy");
  const Axis y =
      chart.request.y == ChartY::amplitude ? Axis{flux.name, flux.size} : Axis{"degrees"};
  if (closes || chart.request.x == ChartX::time) return {{"UTC (hours)", 3600}, y};
  if (chart.request.x == ChartX::frequency)
    return {chart.origin < 1e9 ? Axis{"Frequency (MHz)", 1e6, {}, chart.origin}
                               : Axis{"Frequency (GHz)", 1e9, {}, chart.origin},
            y};
  const DisplayUnit length = wavelength_unit(chart.bounds.high.x / view.zoom.x);
  return {{"uv distance (" + length.name + ")", length.size}, y};
}

const live::Dot* nearest_dot(const Plot& plot, const live::Chart& chart) {
  const std::optional<Point> at = plot.pointer();
  const live::Dot* nearest = nullptr;
  double least = em() * em();
  for (const live::SharedCloud& cloud : {chart.data, chart.residual, chart.flagged, chart.model}) {
    if (!at || !cloud || (cloud == chart.model && nearest != nullptr)) continue;
    const Point scale = plot.scale();
    for (const live::Dot& dot : cloud->dots) {
      const double across = (dot.x - at->x) * scale.x;
      const double up = (dot.y - at->y) * scale.y;
      if (across * across + up * up >= least) continue;
      least = across * across + up * up;
      nearest = &dot;
    }
  }
  return nearest;
}

std::string describe_dot(const live::OpenData& data, const live::Chart& chart, const live::Dot& dot,
                         const Axis& x, const Axis& y) {
  const auto [first, second, third] = chart.request.antennas;
  const std::string who = chart.request.y == ChartY::closure_phase
                              ? data.baseline_name(first, second) + " – " + data.antenna_name(third)
                              : data.baseline_name(dot.antenna1, dot.antenna2);
  return join_captions({fmt::format("{} at {} UTC", who, clock_time(dot.time_s)),
                        fmt::format("{:.4g} {}", dot.y / y.unit, y.title),
                        fmt::format("{} {:.7g}", x.title, (x.origin + dot.x) / x.unit)});
}

void flag_in_chart(State& state, const Plot& plot, const live::Chart& chart, const live::Dot* dot) {
  const auto path =
      state.tool == Tool::lasso ? plot.trace(state.gesture, state.window.trail()) : std::nullopt;
  if (state.tool == Tool::lasso && state.gesture.plot == plot.name())
    plot.outline(state.gesture.points, colours::text);
  const bool closes = chart.request.y == ChartY::closure_phase;
  if (path && closes)
    state.message = "A closure phase has three baselines; flag in the amplitudes or the phases";
  if (path && !closes && path->size() >= 3)
    state.request.lasso = std::make_shared<live::Lasso>(live::Lasso{chart.request, Polygon(*path)});
  const bool picks = path && !closes && path->size() < 3 && dot != nullptr;
  if (picks) state.picked = *dot;
  flag_menu(state, picks);
}

}  // namespace

void chart_panel(State& state, const Area& area) {
  const Area second_row = below_heading(area);
  const Area body = below_heading(second_row);
  quantity_row(state, area);
  series_row(state, second_row);
  const live::Snapshot& shown = *state.shown;
  if (!shown.chart) return placeholder(body, "Plotting…");
  const live::Chart& chart = *shown.chart;
  const auto [low, high] = chart.bounds;
  const Point margin{0.025 * chart.bounds.width(), 0.04 * chart.bounds.height()};
  const Plot plot(
      "plot.chart", body,
      {.home = {{low.x - margin.x, low.y - margin.y}, {high.x + margin.x, high.y + margin.y}},
       .has_colour_bar = false},
      state.chart_view, state.tool != Tool::lasso);
  if (!plot.usable()) return;
  plot.fill_background();
  const std::array<std::pair<const live::SharedCloud&, Palette>, 4> layers{
      {{chart.flagged, Palette::flagged},
       {chart.data, palette_for(chart.data ? chart.data->colouring : live::Colouring::amplitude)},
       {chart.model, Palette::model},
       {chart.residual, Palette::residual}}};
  std::string& counts = widget_notes().texts["chart"];
  for (std::size_t i = 0; i < layers.size(); ++i) {
    const auto& [cloud, palette] = layers[i];
    if (cloud)
      state.chart_points[i].draw(state.painter, plot, cloud, {palette, true, true},
                                 is_hurried(state));
    counts += fmt::format("{} ", cloud ? cloud->count : 0);
  }
  const auto [x, y] = chart_axes(chart, state.chart_view);
  plot.draw_axes(x, y);
  if (chart.request.x == ChartX::distance && chart.request.y == ChartY::amplitude) {
    for (const Polygon& region : state.request.options.data.drawn_exclusions.amplitude)
      plot.outline(region.corners(), colours::flagged);
  }
  const live::Dot* const dot = nearest_dot(plot, chart);
  if (dot != nullptr) state.readout = describe_dot(*shown.data, chart, *dot, x, y);
  flag_in_chart(state, plot, chart, dot);
}

}  // namespace uvsplat::viewer
