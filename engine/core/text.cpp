#include "engine/core/text.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include <fmt/core.h>

#include "engine/core/control_codes.hpp"

namespace uvsplat {

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& letter : result) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return result;
}

std::string upper_case(std::string_view text) {
  std::string result(text);
  for (char& letter : result) {
    if (letter >= 'a' && letter <= 'z') letter = static_cast<char>(letter - 'a' + 'A');
  }
  return result;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const std::size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::vector<std::string> split_words(std::string_view text, std::string_view gaps) {
  std::vector<std::string> words;
  for (std::size_t start = text.find_first_not_of(gaps); start != text.npos;) {
    const std::size_t end = text.find_first_of(gaps, start);
    words.emplace_back(text.substr(start, end - start));
    start = text.find_first_not_of(gaps, end);
  }
  return words;
}

std::optional<double> parse_number(std::string_view text) {
  text = trimmed(text);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value)) return {};
  return value;
}

std::string printable(std::string_view text) {
  std::string result(text);
  for (char& letter : result) {
    if (letter < ' ' || letter > '~') letter = '?';
  }
  return result;
}

std::string shell_quoted(std::string_view word) {
  constexpr std::string_view plain = "abcdefghijklmnopqrstuvwxyz0123456789+,-./:=_";
  if (!word.empty() && lower_case(word).find_first_not_of(plain) == std::string::npos)
    return std::string(word);
  // A terminal would act on such codes as they are pasted, even between quotes.
  if (word.find_first_of("\t\n") != word.npos || without_control_codes(word) != word) {
    std::string escaped;
    for (const char letter : word) {
      if (std::string_view("\t\n\\'").find(letter) != std::string_view::npos) escaped += '\\';
      escaped += letter == '\t' ? 't' : letter == '\n' ? 'n' : letter;
    }
    return fmt::format("$'{}'", without_control_codes(escaped));
  }
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  return quoted + "'";
}

}  // namespace uvsplat
