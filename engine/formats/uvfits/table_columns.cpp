#include "engine/formats/uvfits/table_columns.hpp"

#include <algorithm>
#include <limits>
#include <map>

#include <fmt/core.h>

#include "engine/core/text.hpp"

namespace uvsplat {
namespace {

int as_index(double number) {
  return number >= 1 && number <= std::numeric_limits<int>::max() ? static_cast<int>(number) : 0;
}

}  // namespace

std::vector<TableVersion> find_tables(FitsReader& file, std::string_view name) {
  std::vector<TableVersion> tables;
  for (int hdu = 1; hdu < file.hdu_count(); ++hdu) {
    file.move_to(hdu);
    if (lower_case(file.text("EXTNAME").value_or("")) != lower_case(name)) continue;
    const int version = as_index(file.number("EXTVER").value_or(0));
    tables.push_back({version > 0 ? version : static_cast<int>(tables.size()) + 1, hdu});
  }
  std::ranges::stable_sort(tables, {}, &TableVersion::version);
  return tables;
}

std::vector<StoredColumn> read_stored_columns(const FitsReader& file) {
  static const std::map<int, int> bitpix_of_type{{TBYTE, 8},      {TSHORT, 16},  {TLONG, 32},
                                                 {TLONGLONG, 64}, {TFLOAT, -32}, {TDOUBLE, -64}};
  int status = 0;
  int kind = 0;
  int count = 0;
  fits_get_hdu_type(file.get(), &kind, &status);
  fits_get_num_cols(file.get(), &count, &status);
  file.check(kind == BINARY_TBL ? status : NOT_BTABLE, "read the table of visibilities");
  std::vector<StoredColumn> columns;
  for (int number = 1; number <= count; ++number) {
    const tcolumn& stored = file.get()->Fptr->tableptr[number - 1];
    const auto bitpix = bitpix_of_type.find(stored.tdatatype);
    if (bitpix == bitpix_of_type.end() || stored.trepeat < 1) continue;
    const double end = static_cast<double>(stored.tbcol) +
                       static_cast<double>(stored.trepeat) * std::abs(bitpix->second) / 8;
    if (stored.tbcol < 0 || end > file.number("NAXIS1"))
      file.check(BAD_ROW_WIDTH, "read the table of visibilities");
    const auto card = [&](std::string_view stem) { return fmt::format("{}{}", stem, number); };
    columns.push_back(
        {number,
         file.text(card("TTYPE")).value_or(""),
         {static_cast<std::size_t>(stored.tbcol), bitpix->second,
          static_cast<std::size_t>(stored.trepeat), file.number(card("TSCAL")).value_or(1)},
         file.number(card("TZERO")).value_or(0)});
  }
  return columns;
}

NumberColumn::NumberColumn(const FitsReader& file, const std::string& name, std::int64_t first_row,
                           std::int64_t rows) {
  std::string pattern = name;
  int column = 0;
  int status = 0;
  fits_get_colnum(file.get(), CASEINSEN, pattern.data(), &column, &status);
  if (status != 0 && status != COL_NOT_UNIQUE) return;
  status = 0;
  int type = 0;
  LONGLONG repeat = 0;
  fits_get_coltypell(file.get(), column, &type, &repeat, nullptr, &status);
  const std::string action = "read the column " + name;
  const double bytes = static_cast<double>(repeat) * static_cast<double>(rows);
  if (repeat < 0 || bytes / (type == TBIT ? 8 : 1) > static_cast<double>(file.bytes().size()))
    file.check(BAD_TFORM, action);
  width_ = repeat;
  const LONGLONG count = repeat * rows;
  if (count == 0) return;

  if (type == TBIT || type == TLOGICAL) {
    std::vector<char> truths(count);
    for (std::int64_t row = 0; row < rows; ++row) {
      fits_read_col(file.get(), type, column, first_row + row + 1, 1, repeat, nullptr,
                    &truths[row * repeat], nullptr, &status);
    }
    values_.assign(truths.begin(), truths.end());
  } else {
    // cfitsio's own reading of these cards depends on the locale.
    fits_set_tscale(file.get(), column, file.number(fmt::format("TSCAL{}", column)).value_or(1),
                    file.number(fmt::format("TZERO{}", column)).value_or(0), &status);
    values_.resize(count);
    fits_read_col_dbl(file.get(), column, first_row + 1, 1, count, 0, values_.data(), nullptr,
                      &status);
  }
  file.check(status, action);
}

int NumberColumn::index_at(std::size_t row, std::size_t element) const {
  return as_index(at(row, element));
}

}  // namespace uvsplat
