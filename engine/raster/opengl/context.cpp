#include "engine/raster/opengl/context.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include <epoxy/egl.h>
#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/host_memory.hpp"
#include "engine/core/host_time.hpp"
#include "engine/core/shared_library.hpp"
#include "engine/core/system.hpp"
#include "engine/core/text.hpp"

namespace uvsplat::gl {
namespace {

[[noreturn]] void unavailable(std::string_view reason) {
  throw ResourceError(fmt::format(
      "{}; install your GPU's OpenGL driver with EGL (on Debian, libegl1, libegl-mesa0, libopengl0 "
      "and libgl1-mesa-dri), or choose another --gridder",
      reason));
}

/// Epoxy aborts when it misses a library, so each is looked for first. They stay loaded.
void load_libraries() {
  const auto loads = [](const char* name, int version) {
    return SharedLibrary::try_load(library_file(name, version)).has_value();
  };
  if (!loads("EGL", 1)) unavailable("there is no EGL library");
  if (!loads("OpenGL", 0) && !loads("GL", 1)) unavailable("there is no OpenGL library");
}

/// They are never terminated, since all of a process's contexts on a device share one.
std::vector<EGLDisplay> headless_displays() {
  const auto has = [](const char* name) { return epoxy_has_egl_extension(EGL_NO_DISPLAY, name); };
  std::vector<EGLDisplay> displays;
  const auto add = [&](EGLenum platform, void* device) {
    EGLDisplay display = eglGetPlatformDisplayEXT(platform, device, nullptr);
    if (display != EGL_NO_DISPLAY && eglInitialize(display, nullptr, nullptr) == EGL_TRUE)
      displays.push_back(display);
  };
  if (has("EGL_EXT_platform_device")) {
    std::array<EGLDeviceEXT, 64> devices{};
    EGLint count = 0;
    eglQueryDevicesEXT(devices.size(), devices.data(), &count);
    for (int i = 0; i < count; ++i) add(EGL_PLATFORM_DEVICE_EXT, devices[i]);
  }
  if (displays.empty() && has("EGL_MESA_platform_surfaceless"))
    add(EGL_PLATFORM_SURFACELESS_MESA, nullptr);
  return displays;
}

/// Null if the driver lacks OpenGL 4.5.
std::shared_ptr<void> create_context(EGLDisplay display) {
  constexpr auto wanted_config =
      std::to_array({EGL_SURFACE_TYPE, 0, EGL_RENDERABLE_TYPE, EGL_OPENGL_BIT, EGL_NONE});
  constexpr auto version =
      std::to_array({EGL_CONTEXT_MAJOR_VERSION, 4, EGL_CONTEXT_MINOR_VERSION, 5, EGL_NONE});
  EGLConfig config = nullptr;
  EGLint configs = 0;
  eglChooseConfig(display, wanted_config.data(), &config, 1, &configs);
  if (eglBindAPI(EGL_OPENGL_API) != EGL_TRUE) return {};
  EGLContext handle = eglCreateContext(display, config, EGL_NO_CONTEXT, version.data());
  if (handle == EGL_NO_CONTEXT) return {};
  return {handle, [display](EGLContext unused) { eglDestroyContext(display, unused); }};
}

bool make_current(EGLDisplay display, EGLContext handle) {
  // Each thread starts out bound to OpenGL ES.
  eglBindAPI(EGL_OPENGL_API);
  return eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, handle) == EGL_TRUE;
}

bool is_software(const std::string& renderer) {
  constexpr std::array names{"llvmpipe", "softpipe", "swiftshader", "swr", "basic render driver"};
  return std::ranges::any_of(names, [lower = lower_case(renderer)](const char* name) {
    return lower.find(name) != std::string::npos;
  });
}

gpu::DeviceInfo describe_current(int index) {
  const auto text = [](GLenum name) { return reinterpret_cast<const char*>(glGetString(name)); };
  const auto limit = [](GLenum name, int element = 0) {
    std::array<GLint64, 2> values{};
    glGetInteger64v(name, values.data());
    return static_cast<std::uint32_t>(std::min<GLint64>(values.at(element), INT32_MAX));
  };
  // OpenGL does not tell how much memory a device has. It blends and filters floats everywhere.
  gpu::DeviceInfo info{.index = index,
                       .name = text(GL_RENDERER),
                       .driver = text(GL_VERSION),
                       .memory_bytes = host_memory_bytes(),
                       .float_filtering = true,
                       .float_blending = true};
  info.software = is_software(info.name);
  info.kind = info.software ? "software" : "other";
  info.limits.storage_buffer_bytes = limit(GL_MAX_SHADER_STORAGE_BLOCK_SIZE);
  info.limits.texel_buffer_elements = limit(GL_MAX_TEXTURE_BUFFER_SIZE);
  info.limits.colour_attachments = limit(GL_MAX_DRAW_BUFFERS);
  info.limits.point_size = limit(GL_POINT_SIZE_RANGE, 1);
  if (info.limits.point_size < 16) info.obstacle = "it cannot draw large points";
  return info;
}

}  // namespace

Context::Context(const gpu::DeviceOptions& options) : strict_(options.strict) {
  const DriverStart driver;
  load_libraries();
  const std::vector<EGLDisplay> displays = headless_displays();
  if (displays.empty()) unavailable("EGL has no driver that works without a window");
  std::vector<gpu::DeviceInfo> devices;
  std::vector<std::shared_ptr<void>> handles;
  for (EGLDisplay display : displays) {
    const int index = static_cast<int>(handles.size());
    const auto& handle = handles.emplace_back(create_context(display));
    if (!handle || !make_current(display, handle.get())) continue;
    devices.push_back(describe_current(index));
    make_current(display, EGL_NO_CONTEXT);
  }
  if (devices.empty()) unavailable("no EGL driver offers OpenGL 4.5");
  info_ = gpu::choose_device(devices, options.selector);
  if (strict_) info_.limits = {.point_size = std::min(info_.limits.point_size, 64U)};
  display_ = displays[info_.index];
  handle_ = handles[info_.index];
}

Current::Current(Context& context) : context_(context), lock_(context.in_use_) {
  if (!make_current(context.display_, context.handle_.get())) {
    throw ResourceError(fmt::format(
        "{} has lost its OpenGL context (EGL error {:#x}); run again, or choose another --gridder",
        context.info_.name, eglGetError()));
  }
}

Current::~Current() {
  make_current(context_.display_, EGL_NO_CONTEXT);
}

void check_errors() {
  const GLenum error = glGetError();
  if (error == GL_OUT_OF_MEMORY) {
    throw ResourceError(
        "the OpenGL device is out of memory; select less data, or use --gridder cpu");
  }
  if (error != GL_NO_ERROR)
    throw ResourceError(
        fmt::format("the OpenGL driver reports error {:#x}; choose another --gridder", error));
}

}  // namespace uvsplat::gl
