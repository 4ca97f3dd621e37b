#include "bindings/arguments.hpp"

#include <fmt/core.h>

#include "engine/core/error.hpp"

namespace uvsplat {

void check_size(std::string_view name, std::size_t size, std::size_t expected) {
  if (size != expected)
    throw UsageError(fmt::format("{} has {} elements, and should have {}", name, size, expected));
}

void reject_not_finite(std::string_view name, std::size_t index) {
  throw UsageError(fmt::format("{} is not finite at element {}; set that to zero", name, index));
}

void in_library_words(const std::function<void()>& work) {
  try {
    work();
  } catch (const UsageError& error) {
    std::string message = error.what();
    for (std::size_t at = 0; (at = message.find("--", at)) != message.npos;) message.erase(at, 2);
    throw UsageError(message);
  }
}

}  // namespace uvsplat
