#include "viewer/panels/panels.hpp"

namespace uvsplat::viewer {
namespace {

struct ToolButton {
  const char* title;
  const char* tip;
};

/// In the order of Tool.
constexpr std::array<ToolButton, 8> tool_buttons{{
    {"Pan", "Drag to pan, scroll to zoom, and double-click to see it all (P)"},
    {"Region",
     "Draw a region for its statistics and spectrum. Drag any region or part of the mask to move "
     "it, or its handles to reshape it. Shift draws within another. (T)"},
    {"Place", "Click for a point component, or drag for a Gaussian. Drag one to move it. (K)"},
    {"Lasso",
     "Draw around points in a lower plot to flag them, or click one for its antenna, baseline or "
     "scan (L)"},
    {"Ripple", "Drag a box over a ripple in the residual, to see which baselines make it (R)"},
    {"Box", "Drag a box on an image to add it to CLEAN's mask. Shift erases. (B)"},
    {"Ellipse", "Drag an ellipse on an image to add it to CLEAN's mask. Shift erases. (E)"},
    {"Polygon",
     "Click the corners of a mask, and then the first again, or Enter. Shift erases. (G)"},
}};

void next(float gap_ems = 0.15F) {
  ImGui::SameLine(0, em(gap_ems));
}

void file_buttons(State& state) {
  if (button(
          "open", "Open",
          "Open data, a FITS image, a project or a .mod file, or drop one on the window (Ctrl-O)"))
    state.dialog = Dialog::open;
  next();
  if (button("save", "Save", "Save the project, images, a figure and more (Ctrl-S)"))
    state.dialog = Dialog::save;
  next();
  ImGui::BeginDisabled(!state.samples());
  if (button("copy", "Command",
             "Copy the 'uvsplat image' command that makes these images, and write any files that "
             "it needs (Ctrl-C)"))
    save(state, live::SaveKind::command);
  ImGui::EndDisabled();
}

void tool_choice(State& state) {
  for (std::size_t i = 0; i < tool_buttons.size(); ++i) {
    const auto tool = static_cast<Tool>(i);
    const auto [title, tip] = tool_buttons[i];
    if (tool == Tool::lasso || tool == Tool::box) {
      next(0.7F);
      ImGui::TextDisabled(tool == Tool::lasso ? "Flag" : "Mask");
    }
    next(tool == Tool::pan ? 0.7F : tool == Tool::lasso || tool == Tool::box ? 0.3F : 0.15F);
    ImGui::BeginDisabled(!state.samples() && tool > Tool::region);
    if (button(std::string("tool.") + title, title, tip, state.tool == tool))
      choose_tool(state, tool);
    ImGui::EndDisabled();
  }
  next(0.7F);
  ImGui::BeginDisabled(state.history.undo.empty());
  if (button("undo", "Undo", "Take back the last step of any kind (Ctrl-Z)")) undo(state);
  ImGui::EndDisabled();
  next();
  ImGui::BeginDisabled(state.history.redo.empty());
  if (button("redo", "Redo", "Take that step again (Ctrl-Y)")) redo(state);
  ImGui::EndDisabled();
}

void image_choice(State& state) {
  ImGui::BeginDisabled(!state.samples());
  for (const live::ImageKind kind : live::image_kinds) {
    const int index = static_cast<int>(kind);
    next(index == 0 ? 0.7F : 0.15F);
    if (button(std::string("show.") + title_of(kind), title_of(kind),
               "Show or hide this image (" + std::to_string(index + 1) + ")",
               state.display.images[index]))
      toggle_image(state, kind);
  }
  ImGui::EndDisabled();
}

}  // namespace

void toolbar(State& state, const Area& area) {
  const bool tight = area.width() < em(88);
  ImGui::PushStyleVar(ImGuiStyleVar_FramePadding,
                      {em(tight ? 0.25F : 0.55F), ImGui::GetStyle().FramePadding.y});
  ImGui::SetCursorScreenPos({area.low.x + em(0.65F), area.low.y + em(0.4F)});
  file_buttons(state);
  tool_choice(state);
  image_choice(state);
  ImGui::SameLine(std::max(ImGui::GetItemRectMax().x + em(0.6F), area.high.x - em(3.7F)));
  if (button("help", "Help", "Keys and gestures (F1)")) state.dialog = Dialog::help;
  ImGui::PopStyleVar();
}

}  // namespace uvsplat::viewer
