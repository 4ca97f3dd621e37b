#include "engine/core/shared_library.hpp"

#include <utility>

#include <dlfcn.h>
#include <fmt/core.h>

#include "engine/core/error.hpp"

namespace uvsplat {

SharedLibrary::SharedLibrary(std::string file, void* handle)
    : file_(std::move(file)), handle_(handle) {}

SharedLibrary::SharedLibrary(const std::string& file, std::string_view need, std::string_view cure)
    : SharedLibrary(file, dlopen(file.c_str(), RTLD_LAZY)) {
  if (handle_ == nullptr) throw ResourceError(fmt::format("{} ({}); {}", need, dlerror(), cure));
}

std::optional<SharedLibrary> SharedLibrary::try_load(const std::string& file, bool global) {
  void* handle = dlopen(file.c_str(), RTLD_LAZY | (global ? RTLD_GLOBAL : RTLD_LOCAL));
  if (handle == nullptr) return {};
  return SharedLibrary(file, handle);
}

void* SharedLibrary::find(const char* name) const {
  return dlsym(handle_, name);
}

void* SharedLibrary::symbol(const char* name) const {
  if (void* address = find(name)) return address;
  throw ResourceError(fmt::format("{} lacks {}; install a newer version of it", file_, name));
}

}  // namespace uvsplat
