#include "api/options/config_file.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <span>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/core/text_file.hpp"

namespace uvsplat {
namespace {

constexpr std::string_view separators = " \t=:,;";

std::string_view stripped(std::string_view text, std::string_view front, std::string_view back) {
  text.remove_prefix(std::min(text.find_first_not_of(front), text.size()));
  return text.substr(0, text.find_last_not_of(back) + 1);
}

/// A value that is all in quotes keeps its spaces and marks, unless it is a list.
std::optional<std::string> quoted_value(std::string_view text) {
  std::optional<std::string> value = take_escaped_text(text);
  if (!value) {
    const std::size_t end = text.find_first_of("\"'") == 0 ? text.find(text[0], 1) : text.npos;
    if (end == text.npos) return {};
    value = text.substr(1, end - 1);
    if (value->starts_with('[') && value->ends_with(']')) return {};
    text.remove_prefix(end + 1);
  }
  text = stripped(text, " \t,;", "");
  return text.empty() || text.starts_with('#') ? value : std::nullopt;
}

/// Drops a comment, the quotes, and the brackets of a list.
std::string bare_value(std::string_view text) {
  if (auto quoted = quoted_value(text)) return *quoted;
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

struct Entry {
  ConfigLine line;
  char mark;  ///< What shows it to be an option: '-' before the name, '=' or ':' after it, or ' '.
  bool capitalised;
};

Entry read_entry(std::string_view text, int number) {
  const std::size_t end = std::min(text.find_first_of(separators), text.size());
  ConfigLine line{number, lower_case(stripped(text.substr(0, end), "-\"", "\"")),
                  bare_value(stripped(text.substr(end), separators, ""))};
  std::ranges::replace(line.name, '_', '-');
  const std::string_view rest = trimmed(text.substr(end));
  const char mark = text[0] == '-' ? '-' : rest.find_first_of("=:") == 0 ? rest[0] : ' ';
  return {line, mark, lower_case(text) != text};
}

bool is_header_row(const Entry& entry) {
  constexpr std::array names{"option", "name", "key", "setting", "parameter"};
  return entry.mark == ' ' && lower_case(entry.line.value) == "value" &&
         std::ranges::count(names, entry.line.name) > 0;
}

/// A title stands above a header row, or is written unlike the options. Any other line could be a
/// mistyped option, and stays to be reported.
std::span<const Entry> below_title(std::span<const Entry> entries,
                                   const std::function<bool(std::string_view)>& is_like_option) {
  const auto first = std::ranges::find_if(entries, [&](const Entry& entry) {
    return is_header_row(entry) || is_like_option(entry.line.name);
  });
  if (first == entries.end()) return entries;
  if (is_header_row(*first)) return {first + 1, entries.end()};
  const auto is_title = [&](const Entry& entry) {
    return entry.capitalised && entry.mark != '-' && entry.mark != '=' &&
           entry.mark != first->mark && first->mark != ' ';
  };
  return {std::find_if_not(entries.begin(), first, is_title), entries.end()};
}

}  // namespace

std::vector<ConfigLine> read_config_file(
    const std::filesystem::path& path,
    const std::function<bool(std::string_view)>& is_like_option) {
  std::vector<Entry> entries;
  int number = 0;
  for (const std::string& raw : decode_lines(read_text_file(path))) {
    ++number;
    const std::string_view text = trimmed(raw);
    const bool is_rule = text.find_first_not_of(" \t=:,;-") == text.npos;
    if (text.find_first_of("#;[") != 0 && !is_rule) entries.push_back(read_entry(text, number));
  }
  std::vector<ConfigLine> lines;
  std::map<std::string, const ConfigLine*> firsts;
  for (const Entry& entry : below_title(entries, is_like_option)) {
    const ConfigLine& line = entry.line;
    const ConfigLine& earlier = *firsts.emplace(line.name, &line).first->second;
    if (earlier.value != line.value) {
      throw UsageError(fmt::format("{}, line {}: {} was already set on line {}; keep one of them",
                                   path.string(), line.number, printable(line.name),
                                   earlier.number));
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

}  // namespace uvsplat
