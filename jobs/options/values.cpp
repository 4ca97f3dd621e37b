#include "jobs/options/values.hpp"

#include <cmath>
#include <limits>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"

namespace uvsplat {

double to_number(std::string_view text) {
  if (const auto number = parse_number(text)) return *number;
  throw UsageError(fmt::format("'{}' is not a number such as 0.5 or 1e-4", printable(text)));
}

int to_integer(std::string_view text) {
  const auto number = parse_number(text);
  if (!number || *number != std::floor(*number)) {
    throw UsageError(fmt::format("'{}' is not a whole number", printable(text)));
  }
  constexpr int max = std::numeric_limits<int>::max();
  if (std::abs(*number) > max) {
    throw UsageError(fmt::format("'{}' is too large; the limit is {}", printable(text), max));
  }
  return static_cast<int>(*number);
}

double to_positive_angle(std::string_view text) {
  const double angle = parse_angle_rad(text);
  if (angle <= 0) throw UsageError("the angle must be positive");
  return angle;
}

int to_count(std::string_view text) {
  const int count = to_integer(text);
  if (count < 1) throw UsageError("it must be at least 1");
  return count;
}

double to_memory(std::string_view text) {
  const double bytes = parse_bytes(text);
  if (bytes <= 0) throw UsageError("it must be positive");
  return bytes;
}

std::vector<std::string> to_words(std::string_view text, std::size_t min, std::size_t max) {
  constexpr std::string_view delimiters = " \t,;";
  std::vector<std::string> words;
  for (std::size_t at = text.find_first_not_of(delimiters); at != std::string_view::npos;) {
    const std::size_t end = text.find_first_of(delimiters, at);
    words.emplace_back(text.substr(at, end - at));
    at = text.find_first_not_of(delimiters, end);
  }
  if (words.size() < min || words.size() > max) {
    throw UsageError(fmt::format("'{}' has too {} values", printable(text),
                                 words.size() < min ? "few" : "many"));
  }
  return words;
}

std::string number_text(double number) {
  return fmt::format("{}", number);
}

std::string angle_text(double radians) {
  const std::string short_form = as_typed(format_angle(radians));
  return parse_angle_rad(short_form) == radians ? short_form : fmt::format("{}rad", radians);
}

std::string flux_text(double janskys) {
  return fmt::format("{}Jy", janskys);
}

std::string memory_text(double bytes) {
  const std::string short_form = as_typed(format_bytes(bytes));
  // Dividing by a power of two is exact.
  return parse_bytes(short_form) == bytes ? short_form : fmt::format("{}MiB", bytes / 0x1p20);
}

}  // namespace uvsplat
