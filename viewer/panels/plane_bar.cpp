#include "viewer/panels/panels.hpp"

namespace uvsplat::viewer {
namespace {

void product_buttons(State& state, PlaneId shown) {
  std::map<std::size_t, Product> products;
  for (const live::NamedPlane& plane : *state.shown->planes)
    products[plane.id.product] = plane.product;
  if (products.size() < 2) return;
  for (const auto& [place, product] : products) {
    const std::string name(name_of(product));
    if (button("product." + name, name, "Show this polarisation", place == shown.product))
      (state.request.plane = shown).product = place;
    ImGui::SameLine(0, em(0.15F));
  }
  const auto has = [&](Product wanted) {
    return std::ranges::any_of(products, [&](const auto& one) { return one.second == wanted; });
  };
  if (!has(Product::q) || !has(Product::u)) return;
  if (button("vectors", "Vectors",
             "Draw the electric vectors where the polarised intensity passes 5 σ",
             state.request.vectors))
    state.request.vectors = !state.request.vectors;
  ImGui::SameLine();
}

}  // namespace

Area plane_bar(State& state, const Area& area) {
  if (!state.shown->planes) return area;
  const Area below = below_heading(area);
  ImGui::SetCursorScreenPos({area.low.x + em(plot_margin), area.low.y});
  const auto [planes, place] = planes_of_product(state);
  product_buttons(state, planes[place].id);
  const bool has_moments = state.shown->cube && state.shown->cube->line.rest_hz > 0;
  ImGui::SetNextItemWidth(
      std::max(area.high.x - em(has_moments ? 16 : 7) - ImGui::GetCursorScreenPos().x, em(4)));
  const std::string& name = widget_notes().texts["plane"] = planes[place].name;
  double value = place;
  if (slider(
          "plane",
          "The channel, interval or term on show. [ and ] go to the one before and the one after.",
          {.high = static_cast<double>(planes.size() - 1), .step = 1}, name, value))
    step_plane(state, static_cast<int>(std::lround(value)) - place);
  ImGui::SameLine();
  checkbox("lock", "Lock", "Keep this plane's colour scale in the others", state.display.locked);
  if (!has_moments) return below;
  ImGui::SameLine();
  ImGui::SetNextItemWidth(em(9.5F));
  if (choice("moment", "A map of all the channels, in place of the restored image",
             {"one channel", "moment 0", "moment 1", "moment 2", "peak"}, state.request.moment)) {
    state.display.images[static_cast<int>(live::ImageKind::restored)] = true;
    state.display.typed_limits = {};
  }
  return below;
}

}  // namespace uvsplat::viewer
