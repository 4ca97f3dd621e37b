#include "engine/sim/text_lines.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/core.h>

#include "engine/core/text.hpp"

namespace uvsplat {
namespace {

/// Such as #REF! or #N/A: a lost value, which must not pass for a comment.
bool starts_with_spreadsheet_error(std::string_view text) {
  constexpr std::array errors{"#N/A", "#REF!", "#DIV/0!", "#VALUE!", "#NAME?", "#NUM!", "#NULL!"};
  return std::ranges::any_of(errors, [&](const char* error) { return text.starts_with(error); });
}

bool is_comment(std::string_view line) {
  return (line.find_first_of("#%!") == 0 || line.starts_with("//") || line.starts_with("```")) &&
         !starts_with_spreadsheet_error(line);
}

/// The line with quoted text hidden, and cut at a trailing comment.
std::string structure_of(std::string_view line) {
  std::string structure(line);
  for (std::size_t i = 0; i < line.size(); ++i) {
    const bool starts_cell = i == 0 || std::string_view(" \t,;").find(line[i - 1]) != line.npos;
    if (!starts_cell) continue;
    if (line[i] == '#' && is_comment(line.substr(i))) return structure.substr(0, i);
    if (line[i] != '"' && line[i] != '\'') continue;
    std::size_t close = line.find(line[i], i + 1);
    while (close != line.npos && close + 1 < line.size() && line[close + 1] == line[i]) {
      close = line.find(line[i], close + 2);
    }
    if (close == line.npos) continue;
    structure.replace(i, close - i + 1, close - i + 1, '_');
    i = close;
  }
  return structure;
}

std::string unquoted(std::string_view cell) {
  cell = trimmed(cell);
  const bool quoted =
      cell.size() >= 2 && cell.front() == cell.back() && (cell[0] == '"' || cell[0] == '\'');
  if (!quoted) return std::string(cell);
  std::string text(trimmed(cell.substr(1, cell.size() - 2)));
  const std::string doubled(2, cell[0]);
  for (std::size_t at = 0; (at = text.find(doubled, at)) != text.npos; ++at) text.erase(at, 1);
  return text;
}

/// Between semicolons or tabs, one comma can be a decimal mark, but two are separators.
bool has_comma_list(std::string_view structure) {
  int commas = 0;
  for (const char letter : structure) {
    commas = letter == ';' || letter == '\t' ? 0 : commas + (letter == ',');
    if (commas == 2) return true;
  }
  return false;
}

/// Tabs only align the columns, as spaces do, when they follow commas or mix with spaced numbers.
std::string_view separators_of(std::string_view structure) {
  const auto holds = [&](std::string_view part) { return structure.find(part) != structure.npos; };
  if (has_comma_list(structure)) return ",";
  if (holds(";")) return ";";
  if (holds(",") && (!holds("\t") || holds(",\t"))) return ",";
  if (!holds("\t")) return " ";
  for (std::size_t i = 1; i + 1 < structure.size(); ++i) {
    if (structure[i] != ' ' || !parse_number(structure.substr(i - 1, 1))) continue;
    const std::size_t next = std::min(structure.size(), structure.find_first_not_of(" +-.", i));
    if (parse_number(structure.substr(next, 1))) return " \t";
  }
  return "\t";
}

std::vector<std::string> split_cells(std::string_view line) {
  const std::string structure = structure_of(line);
  const std::string_view separators = separators_of(trimmed(structure));
  const bool spaced = separators[0] == ' ';
  std::vector<std::string> cells;
  for (std::size_t start = 0; start <= structure.size();) {
    const std::size_t end = std::min(structure.size(), structure.find_first_of(separators, start));
    const std::string_view cell = trimmed(line.substr(start, end - start));
    if (spaced && !cells.empty() && (cell.starts_with('(') || cell.starts_with('['))) {
      cells.back() += fmt::format(" {}", cell);  // A heading's unit.
    } else if (!spaced || !cell.empty()) {
      cells.push_back(unquoted(cell));
    }
    start = end + 1;
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

}  // namespace

std::vector<TextLine> split_lines(std::string_view bytes) {
  std::vector<TextLine> lines;
  int number = 0;
  for (std::string_view line : decode_lines(bytes)) {
    const std::string_view content = trimmed(line);
    const bool comment = is_comment(content);
    if (comment) line = content.substr(std::min(content.size(), content.find_first_not_of("#%!/")));
    TextLine parsed{++number, comment, separators_of(trimmed(structure_of(line))) == "\t",
                    split_cells(line)};
    if (!parsed.cells.empty()) lines.push_back(std::move(parsed));
  }
  return lines;
}

}  // namespace uvsplat
