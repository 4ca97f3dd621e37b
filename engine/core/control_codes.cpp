#include "engine/core/control_codes.hpp"

#include <algorithm>
#include <bit>

#include <fmt/core.h>

namespace uvsplat {
namespace {

/// The length of the harmless character that starts the text, or 0.
std::size_t harmless_length(std::string_view text) {
  const auto first = static_cast<unsigned char>(text[0]);
  if ((first >= ' ' && first <= '~') || first == '\t' || first == '\n') return 1;
  const std::size_t length = std::countl_one(first);
  if (first < 0xc2 || first > 0xf4 || text.size() < length) return 0;
  const auto continues = [](char byte) { return (byte & 0xc0) == 0x80; };
  if (!std::ranges::all_of(text.substr(1, length - 1), continues)) return 0;
  // Codes up to U+009F are controls too, and a short character has no longer spelling.
  const auto second = static_cast<unsigned char>(text[1]);
  const int min_second = first == 0xc2 || first == 0xe0 ? 0xa0 : first == 0xf0 ? 0x90 : 0;
  return second < min_second ? 0 : length;
}

}  // namespace

std::string without_control_codes(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::size_t length = harmless_length(text);
    result += length > 0 ? std::string(text.substr(0, length))
                         : fmt::format("\\{:03o}", static_cast<unsigned char>(text[0]));
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return result;
}

}  // namespace uvsplat
