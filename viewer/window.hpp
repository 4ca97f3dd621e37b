#pragma once

#include <chrono>
#include <deque>
#include <filesystem>
#include <string>
#include <vector>

#include <imgui.h>
#include <vulkan/vulkan_core.h>

#include "engine/gpu/device.hpp"

struct GLFWcursor;
struct GLFWwindow;

namespace uvsplat::viewer {

using Clock = std::chrono::steady_clock;

/// Dear ImGui lays some things out from the frame before, so a change takes a few to settle.
inline constexpr int settling_frames = 3;

/// The window, its input, and the Dear ImGui context that it feeds. Places are framebuffer pixels.
class Window {
 public:
  /// Throws ResourceError if there is no display. A side of 0 is chosen to suit the screen.
  Window(int width, int height);
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;
  ~Window();

  static std::vector<std::string> vulkan_extensions();
  VkSurfaceKHR make_surface(VkInstance instance) const;

  /// Ends a wait(). Any thread may call it.
  static void wake();
  /// Sleeps until something happens, or for at most that long.
  void wait(double seconds);
  void drop_input() { events_.clear(); }
  bool has_input() const { return !events_.empty(); }
  /// Starts a Dear ImGui frame with as much of the input as one frame can see.
  void begin_frame();

  /// Every place that the pointer passed since the last frame.
  const std::vector<ImVec2>& trail() const { return trail_; }
  Clock::time_point last_input_time() const { return last_input_time_; }
  /// Presses and releases of buttons and keys that frames have seen.
  int presses_seen() const { return presses_seen_; }
  int letters_seen() const { return letters_seen_; }
  std::vector<std::filesystem::path> take_dropped_files();
  /// Whether the system has lost the window's contents since the last call.
  bool take_damage();

  ImVec2 size() const;
  float content_scale() const;
  bool minimised() const;
  bool should_close() const;
  void close();
  /// Takes back a request to close.
  void stay_open();
  void set_title(const std::string& title);
  void update_cursor();

 private:
  struct Event {
    enum class Kind { move, button, scroll, key, letter } kind;
    ImVec2 amount;
    int code = 0;
    bool down = false;
    Clock::time_point time = Clock::now();
  };

  void listen();
  void connect_imgui();
  void feed_events();

  GLFWwindow* handle_ = nullptr;
  std::deque<Event> events_;
  std::vector<ImVec2> trail_;
  std::vector<std::filesystem::path> dropped_;
  bool damaged_ = false;
  int presses_seen_ = 0;
  int letters_seen_ = 0;
  Clock::time_point last_frame_ = Clock::now();
  Clock::time_point last_input_time_ = Clock::now();
  std::string title_;
  ImGuiMouseCursor cursor_ = ImGuiMouseCursor_Arrow;
  std::vector<GLFWcursor*> cursors_;
};

/// Whether Ctrl and this key, as the layout names it, have just been pressed.
bool control_pressed(char key);
bool f1_pressed();

inline gpu::DeviceOptions for_window(gpu::DeviceOptions options) {
  options.window_extensions = Window::vulkan_extensions();
  return options;
}

}  // namespace uvsplat::viewer
