#include "viewer/search/search_panels.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "engine/core/units.hpp"
#include "spirv/view.hpp"
#include "viewer/panels/panels.hpp"

namespace uvsplat::viewer {
namespace {

constexpr Palette palette = palette_of(ColourMap::inferno);

/// Writes a title, and returns the room below it.
Area titled(const Area& area, const std::string& title) {
  ImGui::GetWindowDrawList()->AddText({area.low.x + em(plot_margin), area.low.y + em(0.4F)},
                                      colours::text, title.c_str());
  return below_heading(area);
}

/// The value below which this fraction of a chart's positive ones lie.
double quantile(const Chart2d& chart, double fraction) {
  std::vector<float> values = chart.values;
  std::erase_if(values, [](float value) { return !(value > 0); });
  if (values.empty()) return 0;
  const auto at = values.begin() + std::lround(fraction * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, at);
  return *at;
}

}  // namespace

void ChartPanel::set(gpu::Device& device, const Chart2d& chart, double low, double high) {
  std::tie(columns_, rows_, bounds_) = std::tie(chart.columns, chart.rows, chart.bounds);
  stretch_ = {.low = low, .high = high > low ? high : low + 1};
  std::vector<float> shades = chart.values;
  for (float& shade : shades) shade = static_cast<float>((shade - low) / (stretch_.high - low));
  shades_ = std::make_shared<gpu::Buffer>(gpu::upload<float>(device, shades));
}

std::optional<Plot> ChartPanel::draw(Painter& painter, const std::string& title, const Area& area,
                                     const Axis& x, const Axis& y, const std::string& unit,
                                     PlotShape shape) {
  if (!shades_) return {};
  shape.flipped = bounds_.low.x > bounds_.high.x;
  shape.home = Bounds::of(std::array{bounds_.low, bounds_.high});
  Plot plot(title, titled(area, title), shape, view_, true);
  if (!plot.usable()) return {};
  plot.fill_background();
  plot.clipped([&] {
    ImGui::GetWindowDrawList()->AddImage(
        painter.brush({embedded::view_chart_frag}, {shades_->whole(), painter.palettes()},
                      std::array{columns_, rows_, static_cast<int>(palette)}, true, shades_),
        plot.to_screen(bounds_.low), plot.to_screen(bounds_.high), {0, 0},
        {static_cast<float>(columns_), static_cast<float>(rows_)});
  });
  plot.draw_axes(x, y);
  plot.draw_colour_bar(stretch_, palette, {unit});
  return plot;
}

void SearchPanels::show(SearchHistory history) {
  const bool following = history_.candidates.empty() || chosen_ == history_.candidates.back();
  history_ = std::move(history);
  if (following && !history_.candidates.empty()) choose(history_.candidates.back());
  if (history_.steps.empty()) return;
  const Chart2d stream = history_.stream();
  stream_.set(painter_.device(), stream, quantile(stream, 0.01), quantile(stream, 0.999));
  const Chart2d dm_time = history_.dm_time();
  dm_time_.set(painter_.device(), dm_time, quantile(dm_time, 0.01),
               std::clamp(quantile(dm_time, 1), sigma_, 2 * sigma_));
}

void SearchPanels::choose(const std::shared_ptr<const Candidate>& candidate) {
  if (std::exchange(chosen_, candidate) == candidate) return;
  const auto set = [&](ChartPanel& panel, const Chart2d& chart) {
    const auto [least, most] = std::ranges::minmax(chart.values);
    panel.set(painter_.device(), chart, least, most);
  };
  set(cut_out_, chart_of(candidate->cut_out));
  set(spectrum_, candidate->spectrum);
}

void SearchPanels::mark_candidates(const Plot& plot) {
  const ImVec2 pointer = ImGui::GetIO().MousePos;
  for (const auto& candidate : history_.candidates) {
    const ImVec2 place = plot.to_screen({candidate->time_s, candidate->dm});
    if (plot.clicked() && std::hypot(pointer.x - place.x, pointer.y - place.y) < em())
      choose(candidate);
    plot.clipped([&] {
      ImGui::GetWindowDrawList()->AddCircle(
          place, em(), candidate == chosen_ ? colours::mask : colours::accent, 24, 2);
    });
  }
}

void SearchPanels::list_candidates(const Area& area) {
  const Area body = titled(area, "Candidates");
  if (history_.candidates.empty()) {
    placeholder(body,
                fmt::format("None {}reached {:g}σ.", history_.ended ? "" : "has yet ", sigma_));
    return;
  }
  if (body.width() < em(4) || body.height() < em(2)) return;
  ImGui::SetCursorScreenPos({body.low.x + em(0.5F), body.low.y});
  constexpr std::array titles{"#", "Time (s)", "DM", "Width (ms)", "S/N", "RA (°)", "Dec (°)"};
  if (!ImGui::BeginTable("candidates", titles.size(),
                         ImGuiTableFlags_SizingFixedFit | ImGuiTableFlags_ScrollY,
                         {body.width() - em(), body.height() - em(0.3F)}))
    return;
  ImGui::TableSetupScrollFreeze(0, 1);
  for (const char* title : titles) ImGui::TableSetupColumn(title);
  ImGui::TableHeadersRow();
  int number = history_.dropped_candidates;
  for (const auto& candidate : history_.candidates) {
    ImGui::TableNextColumn();
    if (ImGui::Selectable(std::to_string(++number).c_str(), candidate == chosen_,
                          ImGuiSelectableFlags_SpanAllColumns))
      choose(candidate);
    for (const std::string& cell :
         {fmt::format("{:.4f}", candidate->time_s), fmt::format("{:.1f}", candidate->dm),
          fmt::format("{:.3g}", 1e3 * candidate->width_s), fmt::format("{:.1f}", candidate->snr),
          fmt::format("{:.5f}", candidate->direction.ra_rad / degree_rad),
          fmt::format("{:+.5f}", candidate->direction.dec_rad / degree_rad)}) {
      ImGui::TableNextColumn();
      ImGui::TextUnformatted(cell.c_str());
    }
  }
  ImGui::EndTable();
}

void SearchPanels::write_status(const Area& area) const {
  const SearchReport& report = history_.report;
  std::string text = "Filling the ring buffer…";
  if (history_.error) {
    text = message_of(history_.error);
  } else if (report.images > 0) {
    text = fmt::format(
        "{} {} at {:.3g} times real time  ·  {} DMs  ·  {} images of {} pixels on {}",
        history_.ended ? "Searched all" : "Searching:", format_duration(report.stream_s()),
        report.real_time_factor(), report.plan.dms.size(), with_commas(report.images),
        report.plan.size, report.plan.device);
  }
  ImDrawList& list = *ImGui::GetWindowDrawList();
  list.AddRectFilled(area.low, {area.high.x, area.low.y + 1}, colours::rule);
  list.AddText({area.low.x + em(0.65F), area.low.y + em(0.35F)},
               history_.error ? colours::error : colours::quiet, text.c_str());
}

void SearchPanels::draw() {
  const ImVec2 size = ImGui::GetIO().DisplaySize;
  ImGui::SetNextWindowPos({0, 0});
  ImGui::SetNextWindowSize(size);
  ImGui::Begin("search", nullptr,
               ImGuiWindowFlags_NoDecoration | ImGuiWindowFlags_NoMove |
                   ImGuiWindowFlags_NoBackground | ImGuiWindowFlags_NoScrollWithMouse);
  const float split = size.x - std::min(em(33), std::floor(size.x / 2));
  const float bottom = size.y - em(1.7F);
  const auto part = [&](float left, float right, float from, float to) {
    return Area{{left, std::floor(from * bottom)}, {right, std::floor(to * bottom)}};
  };
  const Axis frequency{"Frequency (MHz)"};
  stream_.draw(painter_, "Stream: the power that differs from the steady sky, over the noise's",
               part(0, split, 0, 0.5F), {"Time (s)"}, frequency, "");
  if (const auto plot =
          dm_time_.draw(painter_, "DM and time: the peak of each image", part(0, split, 0.5F, 1),
                        {"Arrival in the highest channel (s)"}, {"DM (pc/cm³)"}, "σ"))
    mark_candidates(*plot);
  list_candidates(part(split, size.x, 0, 0.25F));
  if (chosen_) {
    const DisplayUnit unit = angle_unit_for(chosen_->cut_out.geometry.l(0));
    cut_out_.draw(painter_, "Image", part(split, size.x, 0.25F, 0.66F),
                  {fmt::format("East ({})", unit.name)}, {fmt::format("North ({})", unit.name)},
                  "Jy/beam", {.square = true, .hugs_home = true});
    spectrum_.draw(painter_, "Dedispersed spectrum", part(split, size.x, 0.66F, 1),
                   {"Time from the burst (ms)"}, frequency, "σ");
  }
  write_status({{0, bottom}, size});
  ImGui::End();
}

}  // namespace uvsplat::viewer
