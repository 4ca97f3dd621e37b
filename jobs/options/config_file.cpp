#include "jobs/options/config_file.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <span>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/formats/text/text_file.hpp"

namespace uvsplat {
namespace {

constexpr std::string_view separators = " \t=:,;";

std::string_view stripped(std::string_view text, std::string_view front, std::string_view back) {
  text.remove_prefix(std::min(text.find_first_not_of(front), text.size()));
  return text.substr(0, text.find_last_not_of(back) + 1);
}

/// Drops a comment, the quotes, and the brackets of a list.
std::string bare_value(std::string_view text) {
  const std::string mask = mask_quotes(text);
  text = stripped(text.substr(0, mask.size()), "", " \t,;");
  std::string value = unquoted(text);
  if (mask.find_first_not_of("$_") < text.size()) {
    value.clear();
    for (std::size_t i = 0; i < text.size(); ++i) {
      if (mask[i] == text[i] || (text[i] != '"' && text[i] != '\'')) value += text[i];
    }
  }
  const bool is_list = value.starts_with('[') && value.ends_with(']') && !text.starts_with('$');
  return is_list ? std::string(stripped(value, "[ ", "] ")) : value;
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
  for (const std::string& raw :
       utf8_lines(read_text_file(path), path.string(), {"antennas = \"", "gains = \""})) {
    ++number;
    const std::string_view text = trimmed(raw);
    const bool is_rule = text.find_first_not_of(" \t=:,;-") == text.npos;
    if (text.find_first_of("#;[") == 0 || is_rule) continue;
    refuse_typography(mask_quotes(text), path.string(), number);
    entries.push_back(read_entry(text, number));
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
