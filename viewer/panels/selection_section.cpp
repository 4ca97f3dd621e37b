#include <cmath>

#include <fmt/core.h>

#include "engine/core/calendar.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "viewer/panels/panels.hpp"

namespace uvsplat::viewer {
namespace {

void field_row(State& state, const live::OpenData& data) {
  if (data.fields.size() < 2) return;
  std::vector<std::string> names;
  int chosen = -1;
  for (const FieldSummary& field : data.fields) {
    const std::string& asked = data.source.selection.field;
    if (asked == std::to_string(field.number) ||
        (chosen < 0 && field.name == data.observation.object))
      chosen = static_cast<int>(names.size());
    names.push_back(fmt::format("{} {}", field.number, field.name));
  }
  const int fields = static_cast<int>(names.size());
  const Selection& selection = data.source.selection;
  names.push_back("mosaic of " + (selection.mosaic ? printable(selection.field) : "all"));
  if (selection.mosaic) chosen = fields;
  row("Field");
  if (choice("field", "Each field is read the first time that it is chosen", std::span(names),
             chosen))
    open_field(state, chosen < fields    ? std::to_string(data.fields[chosen].number)
                      : selection.mosaic ? selection.field
                                         : "all");
}

void uv_range_row(UvRange& range, const live::OpenData& data) {
  const double longest = data.extent.max_uv;
  const DisplayUnit unit = wavelength_unit(longest);
  double low = range.min;
  double high = std::min(range.max, longest);
  row("uv range");
  if (!range_slider("uv_range", "The lengths of the baselines to keep",
                    {0, longest, SliderScale::Curve::square},
                    fmt::format("{:.3g} – {:.3g} {}", low / unit.size, high / unit.size, unit.name),
                    low, high, longest / 1000))
    return;
  range = {low, high >= longest ? UvRange().max : high};
}

bool index_slider(const std::string& name, const std::string& tip, IndexRange all,
                  const std::string& text, IndexRange& range) {
  double low = range.begin;
  double high = range.end;
  const bool moved = range_slider(
      name, tip, {.low = 1.0 * all.begin, .high = 1.0 * all.end, .step = 1}, text, low, high, 1);
  range = {static_cast<int>(low), static_cast<int>(high)};
  return moved;
}

void time_row(State& state, const live::OpenData& data) {
  IndexRange steps = state.request.steps();
  const double first_s = std::prev(data.step_times_s.upper_bound(steps.begin))->second;
  const double last_s = std::prev(data.step_times_s.upper_bound(steps.end - 1))->second;
  const double days = std::floor(last_s / day_s) - std::floor(first_s / day_s);
  const std::string text = fmt::format("{:.5} – {:.5}{}", clock_time(first_s), clock_time(last_s),
                                       days > 0 ? fmt::format(" +{:g}", days) : "");
  row("Time");
  const float play_width = ImGui::GetFrameHeight() + em(0.3F);
  ImGui::SetNextItemWidth(-play_width - em(0.15F));
  if (index_slider("time",
                   fmt::format("Time steps {} up to {}, from {:.19} to {:.19} UTC", steps.begin,
                               steps.end, iso_time(first_s), iso_time(last_s)),
                   data.steps, text, steps)) {
    state.playing.reset();
    state.request.set_steps(steps);
  }
  ImGui::SameLine(0, em(0.15F));
  if (button("play", state.playing ? "■" : "▶",
             "Play the observation, and watch the earth's rotation fill the uv plane (Y)",
             state.playing.has_value(), play_width))
    toggle_playing(state);
}

void channel_row(live::Settings& settings, const live::OpenData& data) {
  if (data.source.selection.spectral) return;
  IndexRange channels = settings.channels();
  const auto band = [&](int channel) { return std::prev(data.bands.upper_bound(channel))->second; };
  row("Band");
  index_slider("channels",
               fmt::format("From {} to {}", format_frequency(band(channels.begin).low_hz),
                           format_frequency(band(channels.end - 1).high_hz)),
               data.channels, fmt::format("channels {} – {}", channels.begin, channels.end - 1),
               channels);
  settings.set_channels(channels);
}

void antenna_row(std::vector<int>& excluded, const live::OpenData& data) {
  const auto is_in = [&](const auto& antenna) {
    return std::ranges::count(excluded, antenna.first) == 0;
  };
  row("Antennas");
  if (button("antennas",
             fmt::format("{} of {}", std::ranges::count_if(data.antennas, is_in),
                         data.antennas.size()),
             "Choose which antennas' baselines to keep", false, share_of_row(1)))
    ImGui::OpenPopup("antenna list");
  ImGui::SetNextWindowSizeConstraints({0, 0}, {FLT_MAX, em(30)});
  if (!begin_list("antenna list")) return;
  if (button("antennas.all", "Keep all", "")) excluded.clear();
  const int columns = std::clamp(static_cast<int>(data.antennas.size()) / 8, 1, 5);
  if (ImGui::BeginTable("antennas", columns, ImGuiTableFlags_SizingFixedSame)) {
    for (const auto& antenna : data.antennas) {
      const auto& [number, name] = antenna;
      ImGui::TableNextColumn();
      bool kept = is_in(antenna);
      if (!checkbox(fmt::format("antenna.{}", number), data.antenna_name(number),
                    fmt::format("Antenna {} {}", number, name), kept))
        continue;
      std::erase(excluded, number);
      if (!kept) excluded.insert(std::ranges::upper_bound(excluded, number), number);
    }
    ImGui::EndTable();
  }
  ImGui::EndPopup();
}

void exclusion_row(State& state) {
  Exclusions& exclusions = state.request.options.data.drawn_exclusions;
  if (exclusions.size() == 0) return;
  row("Flags");
  if (button("exclusions.clear", fmt::format("Clear {}", exclusions.size()),
             "Bring back all that was flagged", false, share_of_row(1))) {
    exclusions = {};
  }
}

}  // namespace

void selection_section(State& state) {
  if (!section("Samples")) return;
  const live::OpenData& data = *state.samples();
  DataOptions& cuts = state.request.options.data;
  field_row(state, data);
  uv_range_row(cuts.uv_range, data);
  time_row(state, data);
  channel_row(state.request, data);
  antenna_row(cuts.excluded_antennas, data);
  exclusion_row(state);
}

}  // namespace uvsplat::viewer
