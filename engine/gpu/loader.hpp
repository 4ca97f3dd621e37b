#pragma once

#include <type_traits>

#include <vulkan/vulkan_core.h>

#include "engine/core/shared_library.hpp"

namespace uvsplat::gpu {

/// Throws ResourceError if the system has none.
const SharedLibrary& vulkan_loader();

}  // namespace uvsplat::gpu

/// Defines a Vulkan function for code that does without the C++ bindings.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define UVSPLAT_VULKAN_FUNCTION(name)                                       \
  constexpr uvsplat::LazyFunction<std::remove_pointer_t<PFN_##name>> name { \
    uvsplat::gpu::vulkan_loader, #name                                      \
  }
// NOLINTEND(bugprone-macro-parentheses)
