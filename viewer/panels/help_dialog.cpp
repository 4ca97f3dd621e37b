#include "viewer/panels/panels.hpp"

namespace uvsplat::viewer {
namespace {

using Lines = std::initializer_list<std::pair<const char*, const char*>>;

void group(const char* title, Lines lines) {
  ImGui::TextColored(ImColor(colours::accent), "%s", title);
  const float start = ImGui::GetCursorPosX();
  for (const auto& [keys, effect] : lines) {
    ImGui::TextUnformatted(keys);
    ImGui::SameLine();
    ImGui::SetCursorPosX(start + em(7));
    note(effect);
  }
  ImGui::Dummy({0, em(0.4F)});
}

}  // namespace

void help_dialog(State& /*state*/) {
  note(
      "The lower plots show the samples, and the upper ones the sky that they make. Change either, "
      "and the other follows. Rest the pointer on any control to learn what it does.",
      colours::text);
  ImGui::Spacing();
  if (!ImGui::BeginTable("keys", ImGui::GetWindowWidth() > em(44) ? 2 : 1,
                         ImGuiTableFlags_SizingStretchSame))
    return;
  ImGui::TableNextColumn();
  group("In any plot", {{"Wheel", "Zoom; with Shift, the amplitude alone"},
                        {"Right drag", "Pan, whatever the tool"},
                        {"0", "See all of every plot"}});
  group("Tools", {{"P", "Pan"},
                  {"T", "Draw, move and measure regions"},
                  {"K", "Place and drag components"},
                  {"Del", "Remove the one that is held"},
                  {"L", "Flag: lasso points, or click one"},
                  {"R", "Trace a ripple to its baselines"},
                  {"B, E, G", "Mask a box, an ellipse or a polygon"},
                  {"Shift", "Erase with that shape"},
                  {"Ctrl-Z, Ctrl-Y", "Undo, and redo"},
                  {"Esc", "Close a list, cancel work, or go back to Pan"}});
  group("Imaging", {{"Space", "Run or pause CLEAN"},
                    {"N, X", "Step it, and reset it"},
                    {"Y", "Play the observation"}});
  ImGui::TableNextColumn();
  group("Display", {{"1 to 5", "PSF, dirty, model, residual, restored"},
                    {"[, ]", "The plane before, and the next"},
                    {"F", "Fill the window with the images"},
                    {"M, S", "The next colour map, and stretch"},
                    {"I", "Invert the colours"},
                    {"C", "Contours"},
                    {"A", "RA and Dec, or offsets"},
                    {"+, −", "Larger and smaller text"}});
  group("Files", {{"Ctrl-O", "Open; or drop files on the window"},
                  {"Ctrl-S", "Save"},
                  {"Ctrl-C", "Copy the command for these images"},
                  {"Ctrl-Q", "Quit"}});
  group("Sliders",
        {{"Ctrl-click", "Type a value, such as 2mas"}, {"Shift", "Move both ends of a range"}});
  ImGui::EndTable();
}

}  // namespace uvsplat::viewer
