#include <fmt/format.h>

#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "viewer/panels/panels.hpp"

namespace uvsplat::viewer {
namespace {

std::string describe_component(const DifmapComponent& component) {
  using enum DifmapComponent::Parameter;
  const auto& values = component.values;
  const auto angle = [](double mas) { return format_angle(mas * 1e-3 * arcsec_rad); };
  std::string text = flux_text(values[flux]);
  if (component.errors[flux] > 0) text += " ± " + flux_text(component.errors[flux]);
  text += fmt::format(" at {}, {:.1f}°", angle(values[radius]), values[theta]);
  return component.is_gaussian ? text + ", " + angle(values[major_axis]) + " wide" : text;
}

}  // namespace

void components_section(State& state) {
  std::vector<DifmapComponent>& components = state.request.components;
  if (components.empty() || !section("Components")) return;
  const float width = share_of_row(3);
  ImGui::BeginDisabled(state.news.on_errand);
  if (button("components.fit", "Fit",
             "Fit them to the visibilities. They then take the place of CLEAN's model.", false,
             width))
    fit(state);
  ImGui::EndDisabled();
  ImGui::SameLine();
  if (button("components.use", "As model", "Make them the model, as they are", false, width))
    use_components(state);
  ImGui::SameLine();
  if (button("components.clear", "Clear", "Remove them all. The model stays.", false, width))
    components.clear();
  if (!state.fit_summary.empty()) note(state.fit_summary);
  constexpr std::size_t max_listed = 12;
  for (std::size_t i = 0; i < std::min(components.size(), max_listed); ++i) {
    const bool held = state.hold.list == Hold::List::components && state.hold.index == i;
    note(widget_notes().texts[fmt::format("component.{}", i)] = describe_component(components[i]),
         held ? colours::warning : colours::text);
  }
  if (components.size() > max_listed)
    note(fmt::format("and {} more", components.size() - max_listed));
}

}  // namespace uvsplat::viewer
