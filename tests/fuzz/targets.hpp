#pragma once

#include <span>
#include <string_view>

namespace uvsplat::fuzz {

/// One parser. `parse` takes any bytes. It may refuse them with a UsageError or an InputError, and
/// throws a logic_error when it accepts them with a result that breaks the parser's promises.
struct Target {
  std::string_view name;  ///< Also its folder in the corpus.
  void (*parse)(std::string_view bytes);
};

std::span<const Target> targets();

/// Whether the parser took the bytes. Any exception but a refusal passes through.
bool accepts(const Target& target, std::string_view bytes);

}  // namespace uvsplat::fuzz
