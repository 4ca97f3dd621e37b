#include "engine/formats/ms/table_view.hpp"

#include <algorithm>
#include <limits>
#include <string_view>

#include <casacore/casa/Arrays/Vector.h>
#include <casacore/casa/BasicSL/STLIO.h>
#include <casacore/casa/Exceptions/Error.h>
#include <casacore/casa/IO/AipsIO.h>
#include <casacore/casa/IO/ArrayIO.h>
#include <casacore/tables/DataMan/DataManager.h>
#include <casacore/tables/Tables/TableDesc.h>
#include <casacore/tables/Tables/TableRecord.h>

#include "engine/formats/ms/casacore_name.hpp"

// The format is that of casacore's RefTable and ConcatTable. casacore itself cannot open a view
// without expanding the names in it, nor add a column to one without writing to its parts.

namespace uvsplat {
namespace {

namespace fs = std::filesystem;
using casacore::AipsIO;
using casacore::String;

template <class T>
T read(AipsIO& stream) {
  T value{};
  stream >> value;
  return value;
}

/// Later versions of each object have counts and row numbers of 64 bits.
std::uint64_t read_count(AipsIO& stream, bool wide) {
  return wide ? read<casacore::uInt64>(stream) : read<casacore::uInt>(stream);
}

template <class Stored>
std::vector<std::uint64_t> read_row_numbers(AipsIO& stream) {
  constexpr std::uint64_t batch_rows = 1 << 16;
  std::vector<std::uint64_t> rows;
  std::vector<Stored> batch;
  for (std::uint64_t left = read<Stored>(stream); left > 0; left -= batch.size()) {
    batch.resize(std::min(left, batch_rows));
    stream.get(batch.size(), batch.data());
    rows.insert(rows.end(), batch.begin(), batch.end());
  }
  return rows;
}

void write_count(AipsIO& stream, std::uint64_t count, bool wide) {
  if (wide) {
    stream << static_cast<casacore::uInt64>(count);
  } else {
    stream << static_cast<casacore::uInt>(count);
  }
}

fs::path resolve(std::string_view stored, const fs::path& table) {
  if (stored.starts_with("././")) return table / stored.substr(4);
  if (stored.starts_with("./")) return table.parent_path() / stored.substr(2);
  if (!stored.ends_with("/.")) return fs::absolute(stored);
  // The view lies inside its part, and this is the way from there to it.
  fs::path part = table;
  for (auto depth = std::ranges::count(stored, '/'); depth > 0; --depth) part = part.parent_path();
  return part;
}

TableView read_reference(AipsIO& stream, const fs::path& table) {
  TableView view{.is_reference = true};
  const unsigned version = stream.getstart("RefTable");
  view.stored_part_name = read<String>(stream);
  view.parts = {resolve(view.stored_part_name, table)};
  for (const auto& [name, source] : read<std::map<String, String>>(stream)) {
    view.column_in_part[name] = source;
    view.columns.push_back(name);
  }
  if (version > 1) {
    const std::vector<String> ordered = read<casacore::Vector<String>>(stream).tovector();
    view.columns.assign(ordered.begin(), ordered.end());
  }
  view.part_rows = read_count(stream, version > 2);
  view.rows_ascend = read<bool>(stream);
  view.rows = version > 2 ? read_row_numbers<casacore::uInt64>(stream)
                          : read_row_numbers<casacore::uInt>(stream);
  return view;
}

TableView read_concatenation(AipsIO& stream, const fs::path& table) {
  TableView view;
  stream.getstart("ConcatTable");
  for (std::uint64_t left = read_count(stream, false); left > 0; --left)
    view.parts.push_back(resolve(read<String>(stream), table));
  const auto joined = read<std::vector<String>>(stream);
  view.joined_subtables.assign(joined.begin(), joined.end());
  return view;
}

}  // namespace

std::optional<TableView> read_table_view(const fs::path& table) {
  std::error_code ignored;
  if (!fs::is_regular_file(table / "table.dat", ignored)) return {};
  AipsIO stream(casacore_name(table) + "/table.dat");
  read_count(stream, stream.getstart("Table") > 2);
  read<casacore::uInt>(stream);  // The byte order of the cells.
  const std::string kind = read<String>(stream);
  if (kind == "RefTable") return read_reference(stream, fs::canonical(table));
  if (kind == "ConcatTable") return read_concatenation(stream, fs::canonical(table));
  return {};
}

void write_reference(const TableView& view, const fs::path& file) {
  const bool wide = std::max<std::uint64_t>(view.part_rows, view.rows.size()) >=
                    std::numeric_limits<casacore::Int>::max();
  AipsIO stream(casacore_name(file.parent_path()) + "/" + file.filename().string(),
                casacore::ByteIO::New);
  stream.putstart("Table", wide ? 3 : 2);
  write_count(stream, view.rows.size(), wide);
  stream << casacore::uInt{0} << String("RefTable");
  stream.putstart("RefTable", wide ? 3 : 2);
  stream << String(view.stored_part_name)
         << std::map<String, String>(view.column_in_part.begin(), view.column_in_part.end())
         << casacore::Vector<String>(std::vector<String>(view.columns.begin(), view.columns.end()));
  write_count(stream, view.part_rows, wide);
  stream << view.rows_ascend;
  write_count(stream, view.rows.size(), wide);
  for (const std::uint64_t row : view.rows) write_count(stream, row, wide);
  stream.putend();
  stream.putend();
  stream.close();
}

fs::path forwarded_to(const casacore::Table& table, const std::string& column) {
  if (!table.tableDesc().isColumn(column) ||
      table.findDataManager(column, true)->dataManagerType() != "ForwardColumnEngine") {
    return {};
  }
  const casacore::TableRecord& keywords = table.tableDesc()[column].keywordSet();
  return resolve(keywords.asString("_ForwardColumn_TableName").c_str(),
                 fs::canonical(table.tableName().c_str()));
}

}  // namespace uvsplat
