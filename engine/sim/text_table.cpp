#include "engine/sim/text_table.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"

namespace uvsplat {
namespace {

constexpr std::string_view digits = "0123456789";

bool is_data(const TextLine& line) {
  const std::size_t numbers = std::ranges::count_if(line.cells, starts_with_number);
  return !line.comment && numbers >= 2 && 2 * numbers >= line.cells.size();
}

/// Tells a mistyped first row from a title, so that it is reported instead of skipped.
bool resembles(const TextLine& line, const TextLine& row) {
  if (line.comment || line.cells.size() != row.cells.size()) return false;
  std::size_t shared = 0;
  for (std::size_t i = 0; i < row.cells.size(); ++i) {
    shared += starts_with_number(line.cells[i]) && starts_with_number(row.cells[i]);
  }
  const std::size_t numbers = std::ranges::count_if(row.cells, starts_with_number);
  return 2 * shared >= numbers;
}

/// Whether the mark could separate thousands, as in 1,234 or 12.345.
bool could_group_thousands(std::string_view cell, char mark) {
  const std::size_t first = cell.find_first_not_of("+-");
  const std::size_t at = cell.find(mark);
  if (at == cell.npos || at == first || at - first > 3 || cell[first] == '0') return false;
  const std::size_t end = std::min(cell.size(), cell.find_first_not_of(digits, at + 1));
  return end - at == 4 && cell.find_first_of("eE", end) != end;
}

bool is_decimal_mark(std::string_view cell, char mark) {
  return starts_with_number(cell) && std::ranges::count(cell, mark) == 1 &&
         !could_group_thousands(cell, mark);
}

std::string_view key_for(std::string_view name, std::span<const Heading> headings) {
  std::string word = " ";
  std::ranges::copy_if(name, std::back_inserter(word), [](char letter) {
    return std::string_view(" _-.").find(letter) == std::string_view::npos;
  });
  word += ' ';
  for (const Heading& heading : headings) {
    if (fmt::format(" {} ", heading.spellings).find(word) != std::string::npos) return heading.key;
  }
  return {};
}

/// Such as "flux_err" or "Row no.": what it holds does not change what a row describes.
bool is_annotation(std::string_view title) {
  constexpr Heading words{"annotation",
                          "err error errors sigma rms snr unc uncertainty note notes comment "
                          "comments remark remarks row no nr num number # id date year"};
  const std::string name = lower_case(title);
  for (std::size_t start = 0; start < name.size();) {
    const std::size_t end = std::min(name.find_first_of(" _-([/", start), name.size());
    if (!key_for(name.substr(start, end - start), {&words, 1}).empty()) return true;
    start = end + 1;
  }
  return false;
}

TextTable::Column read_heading(std::string_view cell, std::span<const Heading> headings) {
  const std::string name = lower_case(cell);
  if (const auto key = key_for(name, headings); !key.empty()) return {key};
  std::size_t split = name.find_first_of("([/");
  if (split == name.npos) split = name.find_last_of("_ ");
  if (split == name.npos) return {};
  const std::string_view key = key_for(name.substr(0, split), headings);
  const std::string_view unit = cell.substr(split + 1);
  if (key != "name" && is_annotation(unit)) return {};
  return {key, std::string(trimmed(unit.substr(0, unit.find_first_of(")]"))))};
}

/// A run of tabs marks empty cells only in a table whose rows then fit under its header.
bool tabs_only_align(const std::vector<TextLine>& lines, std::span<const Heading> headings) {
  const auto is_heading = [&](const std::string& cell) {
    return !read_heading(cell, headings).key.empty();
  };
  const auto header = std::ranges::find_if(lines, [&](const TextLine& line) {
    return line.tabbed && std::ranges::count_if(line.cells, is_heading) >= 2;
  });
  if (header == lines.end()) return true;
  const auto& cells = header->cells;
  const bool has_gap =
      std::find(std::ranges::find_if(cells, is_heading), cells.end(), "") != cells.end();
  return has_gap || std::any_of(header, lines.end(), [&](const TextLine& line) {
           return !line.comment && line.cells.size() > cells.size();
         });
}

std::vector<TextLine> read_lines(std::string_view bytes, std::span<const Heading> headings) {
  std::vector<TextLine> lines = split_lines(bytes);
  if (!tabs_only_align(lines, headings)) return lines;
  for (TextLine& line : lines) {
    if (line.tabbed) std::erase(line.cells, "");
  }
  return lines;
}

}  // namespace

bool starts_with_number(std::string_view cell) {
  const std::size_t first = cell.find_first_not_of("+-.,");
  return first <= 2 && digits.find(cell[first]) != digits.npos;
}

bool counts_up(const std::vector<TextLine>& rows, std::size_t column) {
  const auto number = [&](std::size_t row) {
    return column < rows[row].cells.size() ? parse_number(rows[row].cells[column]) : std::nullopt;
  };
  const double start = number(0) == 0.0 ? 0 : 1;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (number(i) != start + static_cast<double>(i)) return false;
  }
  return true;
}

TextTable::TextTable(std::string_view bytes, std::string origin, std::span<const Heading> headings,
                     std::string_view example, const RunContext& context)
    : origin_(std::move(origin)), rows_(read_lines(bytes, headings)) {
  auto first = std::ranges::find_if(rows_, is_data);
  // With many text columns, only the header tells where the rows start.
  find_header({rows_.begin(), first}, headings, context);
  if (has_header()) {
    first = std::ranges::find_if(rows_, [&](const auto& row) { return row.number > header_line_; });
  } else if (first != rows_.end()) {
    const TextLine& model = *first;
    first = std::ranges::find_if(rows_, [&](const auto& row) { return resembles(row, model); });
  }
  rows_.erase(rows_.begin(), first);
  std::erase_if(rows_, [](const TextLine& row) {
    const auto is_rule = [](const std::string& cell) {
      return cell.find_first_not_of("-=") == cell.npos;
    };
    return row.comment || std::ranges::all_of(row.cells, is_rule);
  });
  if (rows_.empty()) {
    throw InputError(fmt::format(
        "{} holds no rows of numbers; it should be text with rows like '{}'", origin_, example));
  }
  if (const std::string label = lower_case(rows_.back().cells[0]);
      label == "sum" || label == "total" || label == "totals") {
    fail(rows_.back().number, "this looks like a row of totals; remove or rename it");
  }
  if (has_header()) check_rows();
  find_decimal_marks();
}

void TextTable::find_header(std::span<const TextLine> lines, std::span<const Heading> headings,
                            const RunContext& context) {
  const TextLine* header = nullptr;
  for (const TextLine& line : lines) {
    std::vector<Column> columns;
    columns.reserve(line.cells.size());
    for (const std::string& cell : line.cells) columns.push_back(read_heading(cell, headings));
    const std::size_t known =
        std::ranges::count_if(columns, [](const Column& column) { return !column.key.empty(); });
    // A comment is a header only if it is nothing else, and no plain line is one.
    const bool prose = known < columns.size() || (header != nullptr && !header->comment);
    if (known < 2 || (line.comment && prose)) continue;
    header = &line;
    columns_ = std::move(columns);
  }
  if (header == nullptr) return;
  header_line_ = header->number;
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    columns_[i].title = printable(header->cells[i]);
    const std::string_view key = columns_[i].key;
    if (!key.empty() && find(key) != &columns_[i]) {
      fail(header_line_, fmt::format("two columns give the {}; remove or rename one", key));
    }
    if (!key.empty() || header->cells[i].empty()) continue;
    context.warning(fmt::format("{}, line {}: ignoring the unknown column '{}'", origin_,
                                header_line_, printable(header->cells[i])));
  }
}

void TextTable::assume_columns(std::span<const std::string_view> keys) {
  for (const std::string_view key : keys) columns_.push_back({key});
  check_rows();
}

void TextTable::check_rows() const {
  for (const TextLine& row : rows_) {
    if (row.cells.size() <= columns_.size()) continue;
    fail(row.number, fmt::format("{} values are too many for {} columns; write numbers without "
                                 "commas or spaces, and put names that hold them in quotes",
                                 row.cells.size(), columns_.size()));
  }
}

void TextTable::find_decimal_marks() {
  for (const TextLine& row : rows_) {
    for (const std::string& cell : row.cells) {
      decimal_commas_ |= is_decimal_mark(cell, ',');
      decimal_points_ |= is_decimal_mark(cell, '.');
    }
  }
}

std::string TextTable::with_decimal_point(const TextLine& row, std::string_view cell) const {
  const bool commas_settled = decimal_commas_ && !decimal_points_;
  if ((could_group_thousands(cell, ',') && !commas_settled) ||
      (could_group_thousands(cell, '.') && commas_settled)) {
    fail(row.number, fmt::format("'{}' could hold a decimal mark or a thousands separator; write "
                                 "decimal points, and no separators",
                                 printable(cell)));
  }
  std::string number(cell);
  if (std::ranges::count(cell, ',') == 1 && cell.find('.') == cell.npos)
    number[cell.find(',')] = '.';
  return number;
}

const TextTable::Column* TextTable::find(std::string_view key) const {
  const auto column = std::ranges::find(columns_, key, &Column::key);
  return column == columns_.end() ? nullptr : &*column;
}

void TextTable::require(std::initializer_list<std::string_view> keys) const {
  for (const std::string_view key : keys) {
    if (has(key)) continue;
    fail(header_line_, fmt::format("the header has no column '{}'; add or rename one", key));
  }
}

void TextTable::refuse_unknown_numbers(std::string_view known) const {
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const Column& column = columns_[i];
    // A spreadsheet or pandas puts its row numbers first.
    if (!column.key.empty() || is_annotation(column.title) || (i == 0 && counts_up(rows_, 0)))
      continue;
    const auto is_filled = [&](const TextLine& row) {
      return i < row.cells.size() && !row.cells[i].empty() && parse_number(row.cells[i]) != 0.0;
    };
    const auto is_text = [&](const TextLine& row) {
      return is_filled(row) && !starts_with_number(row.cells[i]);
    };
    const auto filled = std::ranges::count_if(rows_, is_filled);
    if (2 * std::ranges::count_if(rows_, is_text) >= filled) continue;
    fail_in_header(fmt::format(
        "column {}, '{}', holds numbers whose meaning is unknown; call it {}, or remove it", i + 1,
        column.title, known));
  }
}

std::string_view TextTable::text(const TextLine& row, std::string_view key) const {
  const Column* column = find(key);
  if (column == nullptr) return {};
  const std::size_t index = column - columns_.data();
  return index < row.cells.size() ? row.cells[index] : std::string_view();
}

double TextTable::quantity(const TextLine& row, std::string_view key, Parser parse,
                           std::optional<double> fallback) const {
  const std::string_view cell = text(row, key);
  if (cell.empty() && fallback) return *fallback;
  if (cell.empty()) fail(row.number, fmt::format("the '{}' value is missing; add it", key));
  std::string value = starts_with_number(cell) ? with_decimal_point(row, cell) : std::string(cell);
  if (const auto bare = parse_number(value)) {
    if (*bare == 0) return 0;
    value += find(key)->unit;
  }
  try {
    return parse(value);
  } catch (const UsageError& error) {
    fail(row.number, fmt::format("in the column '{}', {}", key, error.what()));
  }
}

void TextTable::fail(int line, std::string_view problem) const {
  throw InputError(fmt::format("{}, line {}: {}", origin_, line, problem));
}

}  // namespace uvsplat
