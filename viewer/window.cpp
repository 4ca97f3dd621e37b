#include "viewer/window.hpp"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <utility>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "viewer/glfw.hpp"

namespace uvsplat::viewer {
namespace {

[[noreturn]] void no_window(std::string_view cause) {
  const char* detail = nullptr;
  glfwGetError(&detail);
  const std::string message = fmt::format(
      "{}{}; run it on a desktop or through 'ssh -X', or make the images with 'uvsplat image', "
      "which needs no display",
      cause, detail ? fmt::format(" ({})", detail) : "");
  glfwTerminate();
  throw ResourceError(message);
}

std::pair<int, int> size_for_screen() {
  float scale = 1;
  int width = 1600;
  int height = 1000;
  if (GLFWmonitor* monitor = glfwGetPrimaryMonitor()) {
    glfwGetMonitorContentScale(monitor, &scale, nullptr);
    glfwGetMonitorWorkarea(monitor, nullptr, nullptr, &width, &height);
  }
  return {std::clamp(width * 19 / 20, 640, static_cast<int>(1440 * std::max(scale, 1.0F))),
          std::clamp(height * 9 / 10, 480, static_cast<int>(900 * std::max(scale, 1.0F)))};
}

/// GLFW names keys by their place on a US keyboard, but Ctrl-Z is wherever the Z is.
int key_in_layout(int key, int scancode) {
  if (key >= GLFW_KEY_KP_0) return key;
  const char* name = glfwGetKeyName(key, scancode);
  const bool ascii = name != nullptr && name[0] > ' ' && name[1] == '\0';
  return ascii ? std::toupper(name[0]) : key;
}

Window& owner(GLFWwindow* handle) {
  return *static_cast<Window*>(glfwGetWindowUserPointer(handle));
}

}  // namespace

Window::Window(int width, int height) {
#ifdef GLFW_PLATFORM_X11
  // From 3.4 on, GLFW would prefer Wayland, on which the viewer has not been tried.
  if (std::getenv("DISPLAY") != nullptr) glfwInitHint(GLFW_PLATFORM, GLFW_PLATFORM_X11);
#endif
  if (glfwInit() == GLFW_FALSE) no_window("there is no display to open a window on");
  if (width == 0) std::tie(width, height) = size_for_screen();
  glfwWindowHint(GLFW_CLIENT_API, GLFW_NO_API);
  glfwWindowHintString(GLFW_X11_CLASS_NAME, "uvsplat");
  handle_ = glfwCreateWindow(width, height, "uvsplat", nullptr, nullptr);
  if (handle_ == nullptr) no_window("the window could not be opened");
  glfwSetWindowSizeLimits(handle_, 320, 240, GLFW_DONT_CARE, GLFW_DONT_CARE);
  listen();
  connect_imgui();
}

Window::~Window() {
  ImGui::DestroyContext();
  glfwTerminate();
}

void Window::listen() {
  using enum Event::Kind;
  glfwSetWindowUserPointer(handle_, this);
  glfwSetCursorPosCallback(handle_, [](GLFWwindow* handle, double x, double y) {
    int width = 0;
    glfwGetWindowSize(handle, &width, nullptr);
    const double scale = owner(handle).size().x / std::max(width, 1);
    owner(handle).events_.push_back(
        {move, {static_cast<float>(x * scale), static_cast<float>(y * scale)}});
  });
  glfwSetCursorEnterCallback(handle_, [](GLFWwindow* handle, int entered) {
    if (entered != 0) return;
    for (int held = 0; held < 3; ++held) {
      if (glfwGetMouseButton(handle, held) == GLFW_PRESS) return;
    }
    owner(handle).events_.push_back({move, {-FLT_MAX, -FLT_MAX}});
  });
  glfwSetMouseButtonCallback(handle_, [](GLFWwindow* handle, int code, int action, int /*mods*/) {
    if (code < 3) owner(handle).events_.push_back({button, {}, code, action == GLFW_PRESS});
  });
  glfwSetScrollCallback(handle_, [](GLFWwindow* handle, double /*x*/, double y) {
    owner(handle).events_.push_back({scroll, {0, static_cast<float>(y)}});
  });
  glfwSetKeyCallback(handle_, [](GLFWwindow* handle, int code, int scancode, int action, int) {
    if (code < 0 || action == GLFW_REPEAT) return;
    owner(handle).events_.push_back({key, {}, key_in_layout(code, scancode), action == GLFW_PRESS});
  });
  glfwSetCharCallback(handle_, [](GLFWwindow* handle, unsigned code) {
    owner(handle).events_.push_back({letter, {}, static_cast<int>(code)});
  });
  glfwSetDropCallback(handle_, [](GLFWwindow* handle, int count, const char** paths) {
    owner(handle).dropped_.assign(paths, paths + count);
  });
  glfwSetWindowRefreshCallback(handle_, [](GLFWwindow* handle) { owner(handle).damaged_ = true; });
}

void Window::connect_imgui() {
  ImGui::CreateContext();
  ImGuiIO& io = ImGui::GetIO();
  io.IniFilename = nullptr;
  io.ConfigInputTextCursorBlink = false;
  io.BackendFlags |= ImGuiBackendFlags_RendererHasVtxOffset;
  io.ClipboardUserData = handle_;
  io.SetClipboardTextFn = [](void* handle, const char* text) {
    glfwSetClipboardString(static_cast<GLFWwindow*>(handle), text);
  };
  io.GetClipboardTextFn = [](void* handle) {
    return glfwGetClipboardString(static_cast<GLFWwindow*>(handle));
  };
  for (const auto& [theirs, ours] :
       std::initializer_list<std::pair<int, int>>{{ImGuiKey_Tab, GLFW_KEY_TAB},
                                                  {ImGuiKey_LeftArrow, GLFW_KEY_LEFT},
                                                  {ImGuiKey_RightArrow, GLFW_KEY_RIGHT},
                                                  {ImGuiKey_UpArrow, GLFW_KEY_UP},
                                                  {ImGuiKey_DownArrow, GLFW_KEY_DOWN},
                                                  {ImGuiKey_Home, GLFW_KEY_HOME},
                                                  {ImGuiKey_End, GLFW_KEY_END},
                                                  {ImGuiKey_Delete, GLFW_KEY_DELETE},
                                                  {ImGuiKey_Backspace, GLFW_KEY_BACKSPACE},
                                                  {ImGuiKey_Enter, GLFW_KEY_ENTER},
                                                  {ImGuiKey_KeyPadEnter, GLFW_KEY_KP_ENTER},
                                                  {ImGuiKey_Escape, GLFW_KEY_ESCAPE},
                                                  {ImGuiKey_A, 'A'},
                                                  {ImGuiKey_C, 'C'},
                                                  {ImGuiKey_V, 'V'},
                                                  {ImGuiKey_X, 'X'},
                                                  {ImGuiKey_Y, 'Y'},
                                                  {ImGuiKey_Z, 'Z'}}) {
    io.KeyMap[theirs] = ours;
  }
  cursors_.resize(ImGuiMouseCursor_COUNT);
  cursors_[ImGuiMouseCursor_TextInput] = glfwCreateStandardCursor(GLFW_IBEAM_CURSOR);
  cursors_[ImGuiMouseCursor_ResizeNS] = glfwCreateStandardCursor(GLFW_VRESIZE_CURSOR);
  // Dear ImGui has no cross-hair, so plots ask for this one.
  cursors_[ImGuiMouseCursor_ResizeAll] = glfwCreateStandardCursor(GLFW_CROSSHAIR_CURSOR);
}

std::vector<std::string> Window::vulkan_extensions() {
  std::uint32_t count = 0;
  const char** names = glfwGetRequiredInstanceExtensions(&count);
  if (names == nullptr) {
    throw ResourceError(
        "no Vulkan driver can draw in a window; install your GPU's driver or Mesa's lavapipe "
        "(Debian: apt install mesa-vulkan-drivers), or use 'uvsplat image'");
  }
  return {names, names + count};
}

VkSurfaceKHR Window::make_surface(VkInstance instance) const {
  VkSurfaceKHR surface = VK_NULL_HANDLE;
  if (glfwCreateWindowSurface(instance, handle_, nullptr, &surface) != VK_SUCCESS) {
    throw ResourceError(
        "Vulkan cannot draw in a window on this display; update the driver, or use 'uvsplat "
        "image'");
  }
  return surface;
}

void Window::wake() {
  glfwPostEmptyEvent();
}

void Window::wait(double seconds) {
  if (seconds <= 0) {
    glfwPollEvents();
  } else {
    glfwWaitEventsTimeout(seconds);
  }
}

/// Dear ImGui sees one state a frame. A press, a release and the moves around them must each get
/// their own, or a quick click would be lost, or land in the wrong place.
void Window::feed_events() {
  using enum Event::Kind;
  ImGuiIO& io = ImGui::GetIO();
  bool pressed = false;
  for (bool first = true; !events_.empty(); first = false, events_.pop_front()) {
    const Event& event = events_.front();
    const bool is_press = event.kind == button || event.kind == key;
    if (is_press ? !first : pressed && event.kind != letter) return;
    pressed = pressed || is_press;
    presses_seen_ += is_press ? 1 : 0;
    last_input_time_ = event.time;
    switch (event.kind) {
      case move:
        io.MousePos = event.amount;
        if (ImGui::IsMousePosValid(&event.amount)) trail_.push_back(event.amount);
        break;
      case button:
        io.MouseDown[event.code] = event.down;
        break;
      case scroll:
        io.MouseWheel += event.amount.y;
        break;
      case key:
        io.KeysDown[event.code] = event.down;
        break;
      case letter:
        io.AddInputCharacter(event.code);
        ++letters_seen_;
        break;
    }
  }
}

void Window::begin_frame() {
  ImGuiIO& io = ImGui::GetIO();
  trail_.clear();
  feed_events();
  io.KeyCtrl = io.KeysDown[GLFW_KEY_LEFT_CONTROL] || io.KeysDown[GLFW_KEY_RIGHT_CONTROL];
  io.KeyShift = io.KeysDown[GLFW_KEY_LEFT_SHIFT] || io.KeysDown[GLFW_KEY_RIGHT_SHIFT];
  io.KeyAlt = io.KeysDown[GLFW_KEY_LEFT_ALT];
  io.DisplaySize = size();
  const Clock::time_point before = std::exchange(last_frame_, Clock::now());
  io.DeltaTime = std::max(std::chrono::duration<float>(last_frame_ - before).count(), 1e-5F);
  // A slow frame must not make one stroke of a key into several.
  io.KeyRepeatDelay = 0.35F + io.DeltaTime;
  ImGui::NewFrame();
}

std::vector<std::filesystem::path> Window::take_dropped_files() {
  return std::exchange(dropped_, {});
}

bool Window::take_damage() {
  return std::exchange(damaged_, false);
}

ImVec2 Window::size() const {
  int width = 0;
  int height = 0;
  glfwGetFramebufferSize(handle_, &width, &height);
  return {static_cast<float>(width), static_cast<float>(height)};
}

float Window::content_scale() const {
  float scale = 1;
  glfwGetWindowContentScale(handle_, &scale, nullptr);
  return scale;
}

bool Window::minimised() const {
  const ImVec2 sides = size();
  return glfwGetWindowAttrib(handle_, GLFW_ICONIFIED) != 0 || sides.x < 1 || sides.y < 1;
}

bool Window::should_close() const {
  return glfwWindowShouldClose(handle_) != 0;
}

void Window::close() {
  glfwSetWindowShouldClose(handle_, GLFW_TRUE);
}

void Window::stay_open() {
  glfwSetWindowShouldClose(handle_, GLFW_FALSE);
}

void Window::set_title(const std::string& title) {
  if (std::exchange(title_, title) != title) glfwSetWindowTitle(handle_, title.c_str());
}

void Window::update_cursor() {
  const ImGuiMouseCursor wanted = std::max(ImGui::GetMouseCursor(), 0);
  if (std::exchange(cursor_, wanted) != wanted) glfwSetCursor(handle_, cursors_[wanted]);
}

bool control_pressed(char key) {
  return ImGui::GetIO().KeyCtrl && ImGui::IsKeyPressed(std::toupper(key), false);
}

bool f1_pressed() {
  return ImGui::IsKeyPressed(GLFW_KEY_F1, false);
}

}  // namespace uvsplat::viewer
