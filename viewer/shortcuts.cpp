#include <algorithm>

#include "viewer/actions.hpp"
#include "viewer/widgets.hpp"

namespace uvsplat::viewer {
namespace {

void handle_letter(State& state, char letter) {
  constexpr std::string_view tool_keys = "ptklrbeg";
  Display& display = state.display;
  if (const std::size_t tool = tool_keys.find(letter); tool != std::string_view::npos)
    choose_tool(state, static_cast<Tool>(tool));
  if (letter >= '1' && letter <= '5') toggle_image(state, live::image_kinds[letter - '1']);
  if (letter == '0') reset_views(state);
  if (letter == 'm')
    display.map = static_cast<ColourMap>((static_cast<int>(display.map) + 1) % map_count);
  if (letter == 'i') display.inverted = !display.inverted;
  if (letter == 's')
    display.stretch =
        stretch_kinds[(static_cast<std::size_t>(display.stretch) + 1) % stretch_kinds.size()];
  if (letter == 'c') display.contours = !display.contours;
  if (letter == 'a') display.sky_coordinates = !display.sky_coordinates;
  if (letter == 'f') display.sky_only = !display.sky_only;
  if (letter == '[' || letter == ']') step_plane(state, letter == '[' ? -1 : 1);
  if (letter == '?') state.dialog = Dialog::help;
  if (letter == '+' || letter == '=') display.ui_scale = std::min(display.ui_scale * 1.125, 2.1);
  if (letter == '-') display.ui_scale = std::max(display.ui_scale / 1.125, 0.6);
  if (!state.samples()) return;
  if (letter == ' ') toggle_cleaning(state);
  if (letter == 'n') step_cleaning(state);
  if (letter == 'x') reset_cleaning(state);
  if (letter == 'y') toggle_playing(state);
}

/// Each press takes away one thing.
void handle_escape(State& state) {
  if (state.dialog != Dialog::none) {
    state.dialog = Dialog::none;
  } else if (any_list_open()) {
    return;  // It closes itself.
  } else if (!state.gesture.plot.empty()) {
    state.gesture = {};
  } else if (!state.error.empty()) {
    state.error.clear();
  } else if (state.news.busy) {
    cancel_work(state);
  } else {
    state.tool = Tool::pan;
    state.hold = {};
    state.request.ripple.reset();
  }
}

}  // namespace

void handle_shortcuts(State& state) {
  const ImGuiIO& io = ImGui::GetIO();
  if (key_pressed(ImGuiKey_Escape)) handle_escape(state);
  if (f1_pressed()) state.dialog = state.dialog == Dialog::help ? Dialog::none : Dialog::help;
  if (io.WantTextInput || state.dialog != Dialog::none || any_list_open()) return;
  if (key_pressed(ImGuiKey_Delete)) delete_held(state);

  if (control_pressed('o')) state.dialog = Dialog::open;
  if (control_pressed('s')) state.dialog = Dialog::save;
  if (control_pressed('c')) save(state, live::SaveKind::command);
  if (control_pressed('z')) (io.KeyShift ? redo : undo)(state);
  if (control_pressed('y')) redo(state);
  if (control_pressed('q')) quit(state);
  if (io.KeyCtrl) return;
  for (const ImWchar letter : io.InputQueueCharacters) {
    if (letter < 128) handle_letter(state, static_cast<char>(std::tolower(letter)));
  }
}

}  // namespace uvsplat::viewer
