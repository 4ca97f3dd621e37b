#include "cli/command.hpp"

#include <cmath>
#include <limits>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"

namespace uvsplat::cli {

double to_number(std::string_view text) {
  if (const auto number = parse_number(text)) return *number;
  throw UsageError(fmt::format("'{}' is not a number such as 0.5 or 1e-4", printable(text)));
}

int to_integer(std::string_view text) {
  const auto number = parse_number(text);
  if (!number || *number != std::floor(*number)) {
    throw UsageError(fmt::format("'{}' is not a whole number", printable(text)));
  }
  constexpr int most = std::numeric_limits<int>::max();
  if (std::abs(*number) > most) {
    throw UsageError(fmt::format("'{}' is too large; the limit is {}", printable(text), most));
  }
  return static_cast<int>(*number);
}

std::vector<std::string> to_words(std::string_view text, std::size_t least, std::size_t most) {
  constexpr std::string_view separators = " \t,;";
  std::vector<std::string> words;
  for (std::size_t at = text.find_first_not_of(separators); at != std::string_view::npos;) {
    const std::size_t end = text.find_first_of(separators, at);
    words.emplace_back(text.substr(at, end - at));
    at = text.find_first_not_of(separators, end);
  }
  if (words.size() < least || words.size() > most) {
    throw UsageError(fmt::format("'{}' has too {} values", printable(text),
                                 words.size() < least ? "few" : "many"));
  }
  return words;
}

decltype(Flag::takes) numbers_up_to(std::size_t most) {
  return [most](const std::vector<std::string>& so_far, std::string_view next) {
    return so_far.size() < most && parse_number(next).has_value();
  };
}

decltype(Flag::takes) words_up_to(std::size_t most) {
  return [most](const std::vector<std::string>& so_far, std::string_view /*next*/) {
    return so_far.size() < most && so_far.front().find_first_of(" ,") == std::string::npos;
  };
}

}  // namespace uvsplat::cli
