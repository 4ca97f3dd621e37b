#include <fmt/core.h>

#include "engine/core/units.hpp"
#include "viewer/panels/panels.hpp"

namespace uvsplat::viewer {

void weighting_section(State& state) {
  if (!section("Weighting")) return;
  Weighting& weighting = state.request.options.weighting;
  const float width = share_of_row(3);
  const auto scheme_button = [&](WeightScheme scheme, const std::string& title, const char* tip) {
    if (button("weight." + title, title, tip, weighting.scheme == scheme, width))
      weighting.scheme = scheme;
  };
  scheme_button(WeightScheme::uniform, "Uniform", "Every uv cell counts alike: the sharpest beam");
  ImGui::SameLine();
  scheme_button(WeightScheme::briggs, "Briggs", "Between the two, by the robustness");
  ImGui::SameLine();
  scheme_button(WeightScheme::natural, "Natural", "Every sample keeps its weight: the least noise");

  row("Robust");
  const bool briggs = weighting.scheme == WeightScheme::briggs;
  if (slider("robustness", "From −2, nearly uniform, to 2, nearly natural",
             {.low = -2, .high = 2, .step = 0.02},
             briggs ? tick_label(weighting.robustness) : "not in use", weighting.robustness))
    weighting.scheme = WeightScheme::briggs;

  row("Taper");
  const double widest_rad = 20 / state.samples()->extent.max_uv;
  const DisplayUnit unit = angle_unit_for(widest_rad / 4);
  double taper = weighting.taper_rad / unit.size;
  if (slider("taper", "Weigh long baselines down, to smooth the image with a Gaussian this wide",
             {0, widest_rad / unit.size, SliderScale::Curve::square, 0, parse_angle_rad, unit.size},
             taper > 0 ? fmt::format("{:.3g} {}", taper, unit.name) : "none", taper))
    weighting.taper_rad = live::typable_angle(taper * unit.size);
}

}  // namespace uvsplat::viewer
