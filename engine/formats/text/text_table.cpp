#include "engine/formats/text/text_table.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/formats/text/text_file.hpp"

namespace uvsplat {
namespace {

constexpr std::string_view digits = "0123456789";

/// Two commas with no semicolon or tab between them are separators, and not decimal marks.
bool has_comma_list(std::string_view mask) {
  int commas = 0;
  for (const char letter : mask) {
    commas = letter == ';' || letter == '\t' ? 0 : commas + (letter == ',');
    if (commas == 2) return true;
  }
  return false;
}

/// Tabs only align the columns, as spaces do, when they follow commas or mix with spaced numbers.
std::string_view separators_of(std::string_view mask) {
  const auto holds = [&](std::string_view part) { return mask.find(part) != mask.npos; };
  if (has_comma_list(mask)) return ",";
  if (holds(";")) return ";";
  if (holds(",") && (!holds("\t") || holds(",\t"))) return ",";
  if (!holds("\t")) return " \t";
  for (std::size_t i = 1; i < mask.size(); ++i) {
    const bool after_digit = mask[i] == ' ' && digits.find(mask[i - 1]) != digits.npos;
    if (after_digit && starts_with_number(trimmed(mask.substr(i)))) return " \t";
  }
  return "\t";
}

TextLine read_table_line(std::string_view text, int number) {
  const std::string_view content = trimmed(text);
  const bool comment = mask_quotes(content).empty() || content.find_first_of("%!") == 0 ||
                       content.starts_with("//") || content.starts_with("```");
  if (comment)
    text = content.substr(std::min(content.size(), content.find_first_not_of("#%!/ \t")));
  std::string mask = mask_quotes(text);
  const std::string_view separators = separators_of(trimmed(mask));
  // A unit in brackets stays with its heading.
  for (std::size_t i = mask.size(); i-- > 1;) {
    if (mask[i - 1] == ' ' && (mask[i] == '(' || mask[i] == '[')) mask[i - 1] = '(';
  }
  TextLine line{number, comment, separators == "\t", split_cells(text, mask, separators)};
  for (std::string& cell : line.cells) cell = std::string(trimmed(cell));
  while (!line.cells.empty() && line.cells.back().empty()) line.cells.pop_back();
  return line;
}

bool is_data(const TextLine& line) {
  const auto numbers = std::ranges::count_if(line.cells, starts_with_number);
  const auto filled = std::ssize(line.cells) - std::ranges::count(line.cells, "");
  return !line.comment && numbers >= 2 && 2 * numbers >= filled;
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
  return std::ranges::any_of(
      split_words(lower_case(title), " _-([/"),
      [&](const std::string& word) { return !key_for(word, {&words, 1}).empty(); });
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

/// The last line above the numbers that names two columns. A comment is a header only if it is
/// nothing else, and no plain line is one.
const TextLine* find_header(std::span<const TextLine> lines, std::span<const Heading> headings) {
  const TextLine* header = nullptr;
  for (const TextLine& line : lines) {
    if (is_data(line)) break;
    const auto known = std::ranges::count_if(line.cells, [&](const std::string& cell) {
      return !read_heading(cell, headings).key.empty();
    });
    const bool prose = known + std::ranges::count(line.cells, "") < std::ssize(line.cells) ||
                       (header != nullptr && !header->comment);
    if (known >= 2 && !(line.comment && prose)) header = &line;
  }
  return header;
}

/// Whether a line starts with headings that are not in their default order.
bool reorders_columns(const TextLine& line, std::span<const Heading> headings) {
  std::vector<std::ptrdiff_t> places;
  for (const std::string& cell : line.cells) {
    const std::string_view key = read_heading(cell, headings).key;
    if (key.empty()) break;
    if (key != "name")
      places.push_back(std::ranges::find(headings, key, &Heading::key) - headings.begin());
  }
  return !std::ranges::is_sorted(places);
}

/// A run of tabs marks empty cells only if the header has none, and the rows then fit under it.
bool tabs_only_align(std::span<const TextLine> lines, const TextLine* header) {
  if (header == nullptr || !header->tabbed) return true;
  return std::count(header->cells.begin() + 1, header->cells.end(), "") > 0 ||
         std::ranges::any_of(lines, [&](const TextLine& line) {
           return line.number > header->number && !line.comment &&
                  line.cells.size() > header->cells.size();
         });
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
    : origin_(std::move(origin)) {
  for (const std::string& text : utf8_lines(bytes, origin_))
    rows_.push_back(read_table_line(text, static_cast<int>(rows_.size()) + 1));
  const TextLine* header = find_header(rows_, headings);
  if (tabs_only_align(rows_, header)) {
    for (TextLine& line : rows_) {
      if (line.tabbed) std::erase(line.cells, "");
    }
  }
  auto first = std::ranges::find_if(rows_, is_data);
  if (header != nullptr) {
    read_header(*header, headings, context);
    first = rows_.begin() + header_line_;
  } else {
    for (const TextLine& line : std::span(rows_.begin(), first)) {
      if (!reorders_columns(line, headings)) continue;
      fail(line.number,
           "this comment gives the columns another order, but has other words too; leave only the "
           "headings in it, or reword it");
    }
    // Such marks could make a row pass for a title, or a number for a name.
    for (const TextLine& line : rows_) check_typography(line);
    first = std::find_if(rows_.begin(), first, [&](const TextLine& line) {
      return first != rows_.end() && resembles(line, *first);
    });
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
}

void TextTable::read_header(const TextLine& header, std::span<const Heading> headings,
                            const RunContext& context) {
  header_line_ = header.number;
  check_typography(header);
  for (std::size_t i = 0; i < header.cells.size(); ++i) {
    columns_.push_back(read_heading(header.cells[i], headings));
    columns_[i].title = printable(header.cells[i]);
    const std::string_view key = columns_[i].key;
    if (!key.empty() && find(key) != &columns_[i]) {
      fail(header_line_, fmt::format("two columns give the {}; remove or rename one", key));
    }
    if (!key.empty() || header.cells[i].empty()) continue;
    context.warning(fmt::format("{}, line {}: ignoring the unknown column '{}'", origin_,
                                header_line_, columns_[i].title));
  }
}

void TextTable::assume_columns(std::span<const std::string_view> keys) {
  for (const std::string_view key : keys) columns_.push_back({key});
  check_rows();
}

void TextTable::check_typography(const TextLine& line) const {
  if (line.comment) return;
  for (const std::string& cell : line.cells) refuse_typography(cell, origin_, line.number);
}

void TextTable::check_rows() const {
  for (const TextLine& row : rows_) {
    if (row.cells.size() <= columns_.size()) continue;
    check_typography(row);
    fail(row.number, fmt::format("{} values are too many for {} columns; write numbers without "
                                 "commas or spaces, and put names that hold them in quotes",
                                 row.cells.size(), columns_.size()));
  }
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
  if (index >= row.cells.size()) return {};
  refuse_typography(row.cells[index], origin_, row.number);
  return row.cells[index];
}

double TextTable::quantity(const TextLine& row, std::string_view key, Parser parse,
                           std::optional<double> fallback) const {
  const std::string_view cell = text(row, key);
  if (cell.empty() && fallback) return *fallback;
  if (cell.empty()) fail(row.number, fmt::format("the '{}' value is missing; add it", key));
  if (starts_with_number(cell) && cell.find(',') != cell.npos) {
    fail(row.number, fmt::format("the number '{}' has a comma; write a decimal point, and no "
                                 "thousands separators",
                                 printable(cell)));
  }
  std::string value(cell);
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
