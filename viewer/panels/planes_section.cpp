#include <cmath>

#include <imgui_internal.h>

#include "viewer/panels/panels.hpp"

namespace uvsplat::viewer {
namespace {

void product_row(State& state, const live::OpenData& data) {
  const std::vector<std::string>& names = data.product_choices;
  int chosen = static_cast<int>(
      std::ranges::find(names, format_products(data.source.selection.products)) - names.begin());
  row("Products");
  if (choice("planes.products", "The polarisations to image. A new choice reads the data again.",
             std::span(names), chosen))
    open_products(state, parse_products(names[chosen]));
}

/// `at_least` is the text for the lowest count. With nothing to choose, there is no row.
bool plane_count_row(const char* label, const std::string& name, const std::string& tip, int least,
                     int most, const char* at_least, int& count) {
  if (std::max(most, count) <= least) return false;
  double value = count;
  row(label);
  if (!slider(name, tip, {1.0 * least, 1.0 * std::max(most, count), SliderScale::Curve::square, 1},
              count == least ? at_least : std::to_string(count), value))
    return false;
  count = static_cast<int>(std::lround(value));
  return true;
}

void join_rows(PlaneOptions& planes, std::size_t products) {
  row("Join");
  ImGui::BeginDisabled(planes.channels_out == 1);
  checkbox("planes.join_channels", "Channels", "Seek peaks in the mean of the channels",
           planes.join_channels);
  ImGui::EndDisabled();
  ImGui::SameLine();
  ImGui::BeginDisabled(products == 1);
  checkbox("planes.join_products", "Pol.", "Seek peaks in all products together",
           planes.join_polarizations);
  ImGui::EndDisabled();
  if (!planes.join_channels) return;
  plane_count_row("Fit terms", "planes.fit",
                  "Hold joined channels to a polynomial with so many terms", 0, planes.channels_out,
                  "no fit", planes.spectral_terms);
}

}  // namespace

void planes_section(State& state) {
  const live::OpenData& data = *state.samples();
  const int channels = state.request.channels().size();
  PlaneOptions& planes = state.request.options.planes;
  if (!section("Planes", state.request.options.has_planes())) return;
  // It stays open when the planes come back to one.
  ImGui::GetStateStorage()->SetBool(ImGui::GetItemID(), true);
  product_row(state, data);
  // Channels that were made for a line are what the command says.
  const bool is_line = data.source.selection.spectral || state.request.options.moments;
  if (!is_line &&
      plane_count_row("Channels", "planes.channels", "Images across the band, beside their mean", 1,
                      std::min(channels, max_parts_out), "one image", planes.channels_out))
    planes.nterms = 1;
  plane_count_row("Intervals", "planes.intervals", "Images across the time steps", 1,
                  std::min(state.request.steps().size(), max_parts_out), "one image",
                  planes.intervals_out);
  if (!is_line &&
      plane_count_row("Taylor", "planes.nterms",
                      "Clean the whole band as so many Taylor terms, for a spectral index", 1,
                      std::min(channels, max_taylor_terms), "one term", planes.nterms))
    planes.channels_out = 1;
  join_rows(planes, data.products());
}

}  // namespace uvsplat::viewer
