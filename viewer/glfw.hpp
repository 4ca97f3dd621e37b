#pragma once

#include <vulkan/vulkan_core.h>
// After Vulkan's header, it declares its Vulkan functions too.
#define GLFW_INCLUDE_NONE
#include <GLFW/glfw3.h>

#include "engine/core/shared_library.hpp"
#include "engine/core/system.hpp"

namespace uvsplat::viewer {

inline const SharedLibrary& glfw() {
  static const SharedLibrary library(
      library_file("glfw", 3), "the viewer needs GLFW and a window system",
      "install them (Debian: apt install libglfw3), or make the images with 'uvsplat image'");
  return library;
}

// NOLINTBEGIN(readability-identifier-naming)
UVSPLAT_LAZY(glfw, glfwCreateStandardCursor);
UVSPLAT_LAZY(glfw, glfwCreateWindow);
UVSPLAT_LAZY(glfw, glfwCreateWindowSurface);
UVSPLAT_LAZY(glfw, glfwGetClipboardString);
UVSPLAT_LAZY(glfw, glfwGetError);
UVSPLAT_LAZY(glfw, glfwGetFramebufferSize);
UVSPLAT_LAZY(glfw, glfwGetKeyName);
UVSPLAT_LAZY(glfw, glfwGetMonitorContentScale);
UVSPLAT_LAZY(glfw, glfwGetMonitorWorkarea);
UVSPLAT_LAZY(glfw, glfwGetMouseButton);
UVSPLAT_LAZY(glfw, glfwGetPrimaryMonitor);
UVSPLAT_LAZY(glfw, glfwGetRequiredInstanceExtensions);
UVSPLAT_LAZY(glfw, glfwGetWindowAttrib);
UVSPLAT_LAZY(glfw, glfwGetWindowContentScale);
UVSPLAT_LAZY(glfw, glfwGetWindowSize);
UVSPLAT_LAZY(glfw, glfwGetWindowUserPointer);
UVSPLAT_LAZY(glfw, glfwInit);
UVSPLAT_LAZY(glfw, glfwInitHint);
UVSPLAT_LAZY(glfw, glfwPollEvents);
UVSPLAT_LAZY(glfw, glfwPostEmptyEvent);
UVSPLAT_LAZY(glfw, glfwSetCharCallback);
UVSPLAT_LAZY(glfw, glfwSetClipboardString);
UVSPLAT_LAZY(glfw, glfwSetCursor);
UVSPLAT_LAZY(glfw, glfwSetCursorEnterCallback);
UVSPLAT_LAZY(glfw, glfwSetCursorPosCallback);
UVSPLAT_LAZY(glfw, glfwSetDropCallback);
UVSPLAT_LAZY(glfw, glfwSetKeyCallback);
UVSPLAT_LAZY(glfw, glfwSetMouseButtonCallback);
UVSPLAT_LAZY(glfw, glfwSetScrollCallback);
UVSPLAT_LAZY(glfw, glfwSetWindowRefreshCallback);
UVSPLAT_LAZY(glfw, glfwSetWindowShouldClose);
UVSPLAT_LAZY(glfw, glfwSetWindowSizeLimits);
UVSPLAT_LAZY(glfw, glfwSetWindowTitle);
UVSPLAT_LAZY(glfw, glfwSetWindowUserPointer);
UVSPLAT_LAZY(glfw, glfwTerminate);
UVSPLAT_LAZY(glfw, glfwWaitEventsTimeout);
UVSPLAT_LAZY(glfw, glfwWindowHint);
UVSPLAT_LAZY(glfw, glfwWindowHintString);
UVSPLAT_LAZY(glfw, glfwWindowShouldClose);
// NOLINTEND(readability-identifier-naming)

}  // namespace uvsplat::viewer
