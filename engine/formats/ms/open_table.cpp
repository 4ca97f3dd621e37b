#include "engine/formats/ms/open_table.hpp"

#include <algorithm>

#include <casacore/tables/Tables/RowNumbers.h>
#include <casacore/tables/Tables/TableAttr.h>
#include <casacore/tables/Tables/TableDesc.h>
#include <casacore/tables/Tables/TableError.h>
#include <casacore/tables/Tables/TableLock.h>
#include <casacore/tables/Tables/TableRecord.h>

#include "engine/formats/ms/casacore_name.hpp"
#include "engine/formats/ms/table_view.hpp"

namespace uvsplat {
namespace {

namespace fs = std::filesystem;
using casacore::Table;

constexpr int max_view_depth = 32;

casacore::Block<casacore::String> block_of(const std::vector<std::string>& names) {
  casacore::Block<casacore::String> block(names.size());
  std::ranges::copy(names, block.begin());
  return block;
}

/// Whether a variable is in the name of the table, or of any table that it shows.
bool involves_variable(const fs::path& path, int depth) {
  if (depth > max_view_depth) throw casacore::TableError("a table refers to itself");
  std::error_code ignored;
  bool involves = is_expanded_by_casacore(fs::weakly_canonical(path, ignored)) ||
                  (depth > 0 && is_expanded_by_casacore(path));
  for (const fs::path& part : read_table_view(path).value_or(TableView()).parts)
    involves = involves_variable(part, depth + 1) || involves;
  return involves;
}

Table assemble_reference(const TableView& view) {
  const Table part = open_table(view.parts.front());
  std::vector<std::string> sources;
  for (const auto& [name, source] : view.column_in_part) {
    if (part.tableDesc().isColumn(source)) sources.push_back(source);
  }
  const std::vector<casacore::rownr_t> rows(view.rows.begin(), view.rows.end());
  Table table = part(casacore::RowNumbers(rows)).project(block_of(sources));
  for (const auto& [name, source] : view.column_in_part) {
    if (name != source && table.tableDesc().isColumn(source)) table.renameColumn(name, source);
  }
  return table;
}

Table assemble_concatenation(const TableView& view) {
  casacore::Block<Table> parts(view.parts.size());
  std::ranges::transform(view.parts, parts.begin(), open_table);
  return Table(parts, block_of(view.joined_subtables));
}

}  // namespace

Table open_table(const fs::path& path) {
  if (involves_variable(fs::absolute(path), 0)) {
    if (const std::optional<TableView> view = read_table_view(path))
      return view->is_reference ? assemble_reference(*view) : assemble_concatenation(*view);
  }
  // A mapped file that is cut short would end the process with a bus error.
  return {casacore_name(path), casacore::TableLock(casacore::TableLock::NoLocking), Table::Old,
          casacore::TSMOption(casacore::TSMOption::Cache)};
}

Table open_keyword_table(const Table& owner, const std::string& keyword) {
  const casacore::TableRecord& keywords = owner.keywordSet();
  if (!keywords.isDefined(keyword)) return {};
  const fs::path path = keywords.tableAttributes(keyword).name().c_str();
  std::error_code ignored;
  if (fs::exists(path / "table.dat", ignored)) return open_table(path);
  if (owner.getPartNames().size() == 1 || is_expanded_by_casacore(path)) return {};
  // A concatenation may have joined its parts' subtables in memory.
  try {
    return keywords.asTable(keyword);
  } catch (const casacore::TableNoFile&) {
    return {};
  }
}

}  // namespace uvsplat
