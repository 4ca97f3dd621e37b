#include "viewer/panels/panels.hpp"

namespace uvsplat::viewer {

void save_dialog(State& state) {
  row("Prefix");
  text_field("save.prefix", state.prefix);
  note(state.request.options.update_model
           ? "The prefix may include a folder. Files of the same name are replaced. Images also "
             "writes the model into the data's MODEL_DATA column."
           : "The prefix may include a folder. Files of the same name are replaced, but never the "
             "data.");
  if (state.samples() && state.request.options.has_planes() &&
      state.request.options.planes.nterms == 1)
    checkbox("save.cube", "As cubes",
             "Write channels and products as one file, with a table of beams", state.options.cube);
  ImGui::Spacing();

  const auto offer = [&](const std::string& title, const char* files, bool possible) {
    ImGui::BeginDisabled(!possible || state.prefix.empty());
    const bool pressed = button("save." + title, title, "", false, em(7));
    ImGui::SameLine();
    ImGui::TextDisabled("%s", files);
    ImGui::EndDisabled();
    if (pressed) state.dialog = Dialog::none;
    return pressed;
  };
  const live::Request& request = state.request;
  if (offer("Images", "PREFIX-image.fits and the rest, with a PNG figure", state.samples()))
    save(state, live::SaveKind::images);
  if (offer("Window", "PREFIX-window.png, as it looks now", true))
    state.window_png = state.prefix + "-window.png";
  if (offer("Mask", "PREFIX-mask.fits, for --fits-mask", !request.mask.empty()))
    save(state, live::SaveKind::mask);
  if (offer("Exclusions", "PREFIX-exclusions.txt, for --exclusions",
            request.options.data.drawn_exclusions.size() > 0))
    save(state, live::SaveKind::exclusions);
}

}  // namespace uvsplat::viewer
