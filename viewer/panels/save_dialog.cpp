#include "engine/core/text.hpp"
#include "viewer/panels/panels.hpp"

namespace uvsplat::viewer {

void save_dialog(State& state) {
  row("Prefix");
  if (ImGui::IsWindowAppearing()) ImGui::SetKeyboardFocusHere();
  text_field("save.prefix", state.prefix);
  note(state.request.options.update_model
           ? "The prefix may include a folder. Files of the same name are replaced. Images also "
             "writes the model into the data's MODEL_DATA column."
           : "The prefix may include a folder. Files of the same name are replaced, but never the "
             "data.");
  ImGui::Spacing();

  const auto offer = [&](const std::string& title, const char* files, bool possible) {
    ImGui::BeginDisabled(!possible || state.prefix.empty());
    const bool pressed = button("save." + title, title, "", false, em(8));
    ImGui::SameLine();
    ImGui::TextDisabled("%s", files);
    ImGui::EndDisabled();
    if (pressed) state.dialog = Dialog::none;
    return pressed;
  };
  const live::Request& request = state.request;
  if (offer("Project", "PREFIX.uvsplat, which brings all this work back", state.samples()))
    save_project(state);
  if (offer("Images", "PREFIX-image.fits and the rest, with a PNG preview", state.samples()))
    save(state, live::SaveKind::images);
  const ImagingOptions& options = request.options;
  if (state.samples() && options.has_planes() && options.planes.nterms == 1 &&
      !options.data.lines.has_grid())
    checkbox("save.cube", "Images as cubes",
             "Write channels and products as one file, with a table of beams", state.options.cube);
  for (const char* format : {"PDF", "SVG", "PNG"}) {
    const std::string ending = "-figure." + lower_case(format);
    if (offer(format, ("PREFIX" + ending + ", a figure of the images on show").c_str(),
              !state.pictures.empty()))
      save_figure(state, state.prefix + ending);
  }
  if (offer("Window", "PREFIX-window.png, as it looks now", true))
    state.window_png = state.prefix + "-window.png";
  if (offer("Mask", "PREFIX-mask.fits, for --fits-mask", !request.mask.empty()))
    save(state, live::SaveKind::mask);
  if (offer("Regions", "PREFIX-regions.reg and PREFIX-mask.reg, for DS9",
            !request.regions.empty() || !request.mask.shapes.empty()))
    save_regions(state);
  if (offer("Spectrum", "PREFIX-spectrum.txt", state.spectrum != nullptr)) save_spectrum(state);
  if (offer("Exclusions", "PREFIX-exclusions.txt, the flags for --exclusions",
            request.options.data.drawn_exclusions.size() > 0))
    save(state, live::SaveKind::exclusions);
  if (offer("Gains", "PREFIX-gains.h5, for --gains",
            request.options.data.selection.gains.solved != nullptr))
    save(state, live::SaveKind::gains);
  if (offer("Components", "PREFIX-fit.mod, for Difmap", !request.components.empty()))
    save_components(state);
}

void unsaved_dialog(State& state) {
  note(state.samples()
           ? "There is work that no project holds. Save it as " + state.prefix + ".uvsplat?"
           : "Save the regions as " + state.prefix + "-regions.reg?",
       colours::text);
  ImGui::Spacing();
  const float width = share_of_row(3);
  const bool saves = button("unsaved.save", "Save", "", false, width);
  ImGui::SameLine();
  const bool discards = button("unsaved.discard", "Discard", "", false, width);
  ImGui::SameLine();
  if (button("unsaved.cancel", "Cancel", "", false, width) || saves || discards)
    state.dialog = Dialog::none;
  if (saves && state.samples()) save_project(state);
  if (saves && !state.samples()) save_regions(state);
  if (discards || (saves && !state.history.unsaved)) std::exchange(state.after_asking, {})(state);
}

}  // namespace uvsplat::viewer
