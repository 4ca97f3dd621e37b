#include "viewer/widgets.hpp"

#include <array>

#include <imgui_internal.h>

namespace uvsplat::viewer {
namespace {

struct Focus {
  bool in_dialog = false;
  int chosen = 0;
  int seen = 0;  ///< In this frame.
} focus;

/// Marks the last item if it has the focus, and returns whether Enter presses it.
bool is_entered() {
  if (!focus.in_dialog || (GImGui->CurrentItemFlags & ImGuiItemFlags_Disabled) != 0 ||
      focus.seen++ != focus.chosen)
    return false;
  ImGui::GetWindowDrawList()->AddRect(ImGui::GetItemRectMin(), ImGui::GetItemRectMax(),
                                      colours::accent, ImGui::GetStyle().FrameRounding);
  return !ImGui::IsWindowAppearing() &&
         (key_pressed(ImGuiKey_Enter) || key_pressed(ImGuiKey_KeyPadEnter));
}

}  // namespace

DialogKeys::DialogKeys() {
  focus = {true, ImGui::IsWindowAppearing() ? 0 : focus.chosen};
}

DialogKeys::~DialogKeys() {
  focus.in_dialog = false;
  if (key_pressed(ImGuiKey_Tab) && focus.seen > 0)
    focus.chosen = (focus.chosen + (ImGui::GetIO().KeyShift ? focus.seen - 1 : 1)) % focus.seen;
}

bool key_pressed(ImGuiKey key) {
  return ImGui::IsKeyPressed(ImGui::GetKeyIndex(key), false);
}

bool any_list_open() {
  return ImGui::IsPopupOpen("", ImGuiPopupFlags_AnyPopup);
}

bool begin_list(const char* name) {
  if (!ImGui::BeginPopup(name)) return false;
  if (key_pressed(ImGuiKey_Escape)) ImGui::CloseCurrentPopup();
  return true;
}

WidgetNotes& widget_notes() {
  static WidgetNotes notes;
  return notes;
}

void describe_item(const std::string& name, const std::string& tip) {
  constexpr float delay_s = 0.5;
  WidgetNotes& notes = widget_notes();
  if (ImGui::IsItemVisible())
    notes.areas[name] = {ImGui::GetItemRectMin(), ImGui::GetItemRectMax()};
  if (tip.empty() || !ImGui::IsItemHovered(ImGuiHoveredFlags_AllowWhenDisabled)) return;
  if (ImGui::IsAnyMouseDown()) return;
  if (GImGui->HoveredIdNotActiveTimer < delay_s) {
    notes.tooltip_due = ImGui::GetHoveredID() != 0;
    return;
  }
  notes.tooltip = tip;
}

bool button(const std::string& name, const std::string& label, const std::string& tip, bool lit,
            float width) {
  if (lit) {
    ImGui::PushStyleColor(ImGuiCol_Button, colours::chosen);
    ImGui::PushStyleColor(ImGuiCol_ButtonHovered, IM_COL32(54, 112, 184, 255));
  }
  const bool pressed = ImGui::Button((label + "###" + name).c_str(), {width, 0});
  if (lit) ImGui::PopStyleColor(2);
  describe_item(name, tip);
  return is_entered() || pressed;
}

bool checkbox(const std::string& name, const std::string& label, const std::string& tip,
              bool& value) {
  const bool changed = ImGui::Checkbox((label + "###" + name).c_str(), &value);
  describe_item(name, tip);
  if (!is_entered()) return changed;
  value = !value;
  return true;
}

bool section(const std::string& title, bool open_at_first) {
  ImGui::Dummy({0, em(0.1F)});
  ImGui::PushStyleColor(ImGuiCol_Header, 0);
  ImGui::PushStyleColor(ImGuiCol_Text, colours::accent);
  ImGui::PushStyleVar(ImGuiStyleVar_FramePadding, {em(0.25F), em(0.13F)});
  const bool open =
      ImGui::CollapsingHeader(title.c_str(), open_at_first ? ImGuiTreeNodeFlags_DefaultOpen : 0);
  ImGui::PopStyleVar();
  ImGui::PopStyleColor(2);
  describe_item("section." + title);
  return open;
}

void row(const char* label) {
  ImGui::AlignTextToFramePadding();
  ImGui::TextDisabled("%s", label);
  ImGui::SameLine(em(5.6F));
  ImGui::SetNextItemWidth(-FLT_MIN);
}

float share_of_row(int count) {
  const float gaps = ImGui::GetStyle().ItemSpacing.x * static_cast<float>(count - 1);
  return ImFloor((ImGui::GetContentRegionAvail().x - gaps) / static_cast<float>(count));
}

void note(const std::string& text, ImU32 colour) {
  ImGui::PushStyleColor(ImGuiCol_Text, colour);
  ImGui::TextWrapped("%s", text.c_str());
  ImGui::PopStyleColor();
}

bool choice(const std::string& name, const std::string& tip, std::span<const std::string> items,
            int& chosen) {
  const bool known = chosen >= 0 && chosen < std::ssize(items);
  const bool open = ImGui::BeginCombo(("##" + name).c_str(), known ? items[chosen].c_str() : "",
                                      ImGuiComboFlags_HeightLarge);
  if (!open) {
    describe_item(name, tip);
    return false;
  }
  if (key_pressed(ImGuiKey_Escape)) ImGui::CloseCurrentPopup();
  const int before = chosen;
  for (int i = 0; i < std::ssize(items); ++i) {
    ImGui::PushID(i);
    if (ImGui::Selectable(items[i].c_str(), i == before)) chosen = i;
    describe_item(name + "." + items[i]);
    ImGui::PopID();
  }
  ImGui::EndCombo();
  return chosen != before;
}

bool text_field(const std::string& name, std::string& text) {
  std::array<char, 4096> letters{};
  text.copy(letters.data(), letters.size() - 1);
  const bool entered =
      ImGui::InputText(("##" + name).c_str(), letters.data(), letters.size(),
                       ImGuiInputTextFlags_EnterReturnsTrue | ImGuiInputTextFlags_AutoSelectAll);
  text = letters.data();
  describe_item(name);
  return entered;
}

}  // namespace uvsplat::viewer
