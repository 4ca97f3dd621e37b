#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "viewer/plot.hpp"

// Each widget has a name, which is its identity and its key in the state dump, and a tooltip.

namespace uvsplat::viewer {

/// What this frame's widgets have recorded. The frame clears it.
struct WidgetNotes {
  std::map<std::string, Area> areas;
  std::map<std::string, std::string> texts;
  std::string tooltip;
  bool tooltip_due = false;  ///< The pointer rests on a widget whose tooltip is about to appear.
  bool sliding = false;
};

WidgetNotes& widget_notes();

/// Names the last item, and gives it a tooltip.
void describe_item(const std::string& name, const std::string& tip = {});

bool button(const std::string& name, const std::string& label, const std::string& tip,
            bool lit = false, float width = 0);
bool checkbox(const std::string& name, const std::string& label, const std::string& tip,
              bool& value);
/// Within its life, Tab goes from one button or checkbox to the next, and Enter presses that one.
class DialogKeys {
 public:
  DialogKeys();
  DialogKeys(const DialogKeys&) = delete;
  DialogKeys& operator=(const DialogKeys&) = delete;
  ~DialogKeys();
};

/// Since the last frame, and not by being held.
bool key_pressed(ImGuiKey key);
bool any_list_open();
/// As ImGui::BeginPopup, but Esc closes it.
bool begin_list(const char* name);

/// A heading that folds its section away. It returns whether the section is open.
bool section(const std::string& title, bool open_at_first = true);
/// Starts a row of the side bar, and makes the next widget fill the rest of it.
void row(const char* label);
/// The width of each of `count` buttons that fill the rest of the row.
float share_of_row(int count);
void note(const std::string& text, ImU32 colour = colours::quiet);

/// A drop-down list. The items' names are the list's, a dot and their own.
bool choice(const std::string& name, const std::string& tip, std::span<const std::string> items,
            int& chosen);

template <class Enum>
bool choice(const std::string& name, const std::string& tip, const std::vector<std::string>& items,
            Enum& chosen) {
  int index = static_cast<int>(chosen);
  const bool changed = choice(name, tip, std::span(items), index);
  chosen = static_cast<Enum>(index);
  return changed;
}

struct SliderScale {
  double low = 0;
  double high = 1;
  enum class Curve { linear, square, log } curve = Curve::linear;
  double step = 0;  ///< Values are multiples of this, or else have three digits.
  /// For a typed value with a unit, and what it gives for one of the slider's.
  double (*parse)(std::string_view) = nullptr;
  double unit = 1;

  double value(double fraction) const;
  double fraction(double value) const;
};

/// `text` is the value as it is shown. Ctrl-click lets a number be typed.
bool slider(const std::string& name, const std::string& tip, const SliderScale& scale,
            const std::string& text, double& value);
/// Two ends, which stay at least `gap` apart. A drag moves the nearer, or with Shift both.
bool range_slider(const std::string& name, const std::string& tip, const SliderScale& scale,
                  const std::string& text, double& low, double& high, double gap);

/// Returns true when Enter is pressed.
bool text_field(const std::string& name, std::string& text);

}  // namespace uvsplat::viewer
