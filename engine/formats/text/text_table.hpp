#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/core/run_context.hpp"

namespace uvsplat {

/// A line of a table, cut at its semicolons, tabs, commas or spaces.
struct TextLine {
  int number = 0;        ///< From 1.
  bool comment = false;  ///< The whole line is a comment, and the cells are its words.
  bool tabbed = false;   ///< Its empty cells may be only alignment.
  std::vector<std::string> cells;
};

/// A column that a format knows.
struct Heading {
  std::string_view key;
  std::string_view spellings;  ///< Lower-case letters only, with spaces between the spellings.
};

/// The rows of a text file, below any title and header. Every error is an InputError that names the
/// origin and the line.
class TextTable {
 public:
  struct Column {
    std::string_view key;  ///< Empty when unknown.
    std::string unit;
    std::string title;  ///< As the header has it.
  };

  /// `example` is a good row, for messages. Warns of columns that are not among the `headings`.
  TextTable(std::string_view bytes, std::string origin, std::span<const Heading> headings,
            std::string_view example, const RunContext& context);

  /// Never empty.
  const std::vector<TextLine>& rows() const { return rows_; }
  bool has_header() const { return header_line_ > 0; }
  /// Names the columns of a table that has no header.
  void assume_columns(std::span<const std::string_view> keys);
  bool has(std::string_view key) const { return find(key) != nullptr; }
  /// Throws unless the table has each of these columns.
  void require(std::initializer_list<std::string_view> keys) const;
  /// Throws if an unknown column holds numbers that may matter, unlike errors or row numbers.
  /// `known` lists what it could have meant.
  void refuse_unknown_numbers(std::string_view known) const;
  [[noreturn]] void fail_in_header(std::string_view problem) const { fail(header_line_, problem); }

  /// Empty when the table or the row has no such cell.
  std::string_view text(const TextLine& row, std::string_view key) const;

  /// Reads text such as "2mas", and throws UsageError if it cannot.
  using Parser = double (*)(std::string_view);
  /// The cell's value, in its own unit or else its heading's. An empty cell gives `fallback`, and
  /// is an error without one.
  double quantity(const TextLine& row, std::string_view key, Parser parse,
                  std::optional<double> fallback = {}) const;

  [[noreturn]] void fail(int line, std::string_view problem) const;

 private:
  void read_header(const TextLine& header, std::span<const Heading> headings,
                   const RunContext& context);
  void check_typography(const TextLine& line) const;
  void check_rows() const;
  const Column* find(std::string_view key) const;

  std::string origin_;
  std::vector<TextLine> rows_;
  std::vector<Column> columns_;
  int header_line_ = 0;
};

/// Whether the cell starts as a number does, whatever follows.
bool starts_with_number(std::string_view cell);

/// Whether this column numbers the rows, from 0 or from 1.
bool counts_up(const std::vector<TextLine>& rows, std::size_t column);

}  // namespace uvsplat
