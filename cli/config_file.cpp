#include "cli/config_file.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/core/text_file.hpp"

namespace uvsplat::cli {
namespace {

constexpr std::string_view separators = " \t=:,;";

std::string_view stripped(std::string_view text, std::string_view front, std::string_view back) {
  text.remove_prefix(std::min(text.find_first_not_of(front), text.size()));
  return text.substr(0, text.find_last_not_of(back) + 1);
}

/// Drops a comment, the quotes, and the brackets of a list.
std::string bare_value(std::string_view text) {
  std::string value;
  char quote = 0;
  for (const char letter : text) {
    const bool at_word = value.empty() || separators.find(value.back()) != std::string_view::npos;
    if (quote == 0 && at_word && letter == '#') break;
    if (letter == quote) {
      quote = 0;
    } else if (quote == 0 && (at_word || value == "[") && (letter == '"' || letter == '\'')) {
      quote = letter;
    } else {
      value += letter;
    }
  }
  std::string_view result = stripped(value, " \t", " \t,;");
  if (result.starts_with('[') && result.ends_with(']')) result = stripped(result, "[ ", "] ");
  return std::string(result);
}

}  // namespace

std::vector<ConfigLine> read_config_file(const std::filesystem::path& path) {
  std::vector<ConfigLine> lines;
  int number = 0;
  for (const std::string& raw : decode_lines(read_text_file(path))) {
    ++number;
    const std::string_view text = trimmed(raw);
    if (text.find_first_of("#;[") == 0 || stripped(text, separators, "").empty()) continue;
    const std::size_t end = std::min(text.find_first_of(separators), text.size());
    ConfigLine line{number, lower_case(stripped(text.substr(0, end), "-\"", "\"")),
                    bare_value(stripped(text.substr(end), separators, ""))};
    std::ranges::replace(line.name, '_', '-');
    const auto earlier = std::ranges::find(lines, line.name, &ConfigLine::name);
    if (earlier != lines.end() && earlier->value != line.value) {
      throw UsageError(fmt::format("{}, line {}: {} was already set on line {}; keep one of them",
                                   path.string(), number, printable(line.name), earlier->number));
    }
    lines.push_back(line);
  }
  return lines;
}

bool is_switched_on(const ConfigLine& line, const std::string& where) {
  const std::string value = lower_case(line.value);
  for (const char* word : {"", "true", "yes", "on", "1"}) {
    if (value == word) return true;
  }
  for (const char* word : {"false", "no", "off", "0"}) {
    if (value == word) return false;
  }
  throw UsageError(fmt::format("{}{} is a switch; write true or false, not '{}'", where, line.name,
                               printable(line.value)));
}

}  // namespace uvsplat::cli
