#include "engine/io/ms/open_table.hpp"

#include <casacore/tables/Tables/TableAttr.h>
#include <casacore/tables/Tables/TableLock.h>
#include <casacore/tables/Tables/TableRecord.h>

#include "engine/io/ms/casacore_name.hpp"

namespace uvsplat {

namespace fs = std::filesystem;
using casacore::Table;

Table open_table(const fs::path& path) {
  // A mapped file that is cut short would end the process with a bus error.
  return {casacore_name(path), casacore::TableLock(casacore::TableLock::NoLocking), Table::Old,
          casacore::TSMOption(casacore::TSMOption::Cache)};
}

Table open_keyword_table(const Table& owner, const std::string& keyword) {
  const casacore::TableRecord& keywords = owner.keywordSet();
  if (!keywords.isDefined(keyword)) return {};
  const fs::path path = keywords.tableAttributes(keyword).name().c_str();
  std::error_code ignored;
  return fs::exists(path / "table.dat", ignored) ? open_table(path) : Table();
}

}  // namespace uvsplat
