#include "engine/formats/ms/new_column.hpp"

#include <casacore/tables/Tables/TableDesc.h>
#include <casacore/tables/Tables/TableUtil.h>

#include "engine/formats/ms/casacore_name.hpp"
#include "engine/formats/ms/open_table.hpp"
#include "engine/formats/ms/run_casacore.hpp"
#include "engine/formats/ms/table_files.hpp"

namespace uvsplat {
namespace {

namespace fs = std::filesystem;
using casacore::Table;

/// casacore may record added rows only in the sync data, which is about to be cleared.
void update_row_count(WriteLock& lock, std::uint64_t rows) {
  casacore::TableDesc ignored;
  if (casacore::TableUtil::getLayout(ignored, casacore_name(lock.table())) == rows) return;
  change_description(lock, [](Table& table) { table.rwKeywordSet(); });
}

/// The next table.dat of each reference that does not list the column.
void describe_references(const SetParts& parts, std::vector<NewDescription>& descriptions) {
  for (const auto& [path, layout] : parts.views()) {
    if (!layout.is_reference || layout.column_in_part.contains(parts.column())) continue;
    TableView view = layout;
    view.columns.emplace_back(parts.column());
    view.column_in_part[parts.column()] = parts.column();
    const fs::path file = next_description(path);
    run_casacore([&] { write_reference(view, file); });
    descriptions.push_back({path, file});
  }
}

}  // namespace

void add_missing_columns(const SetParts& parts, const WriteLocks& locks, const CellShapes& shapes,
                         const std::function<std::vector<MarkedRegion>(std::size_t)>& marks,
                         const RunContext& context) {
  std::vector<std::unique_ptr<StagedTable>> staged(locks.size());
  std::vector<NewDescription> descriptions;
  for (std::size_t part = 0; part < locks.size(); ++part) {
    WriteLock& lock = *locks[part];
    if (has_column(open_table(lock.table()), parts.column())) continue;
    context.check_stop();
    update_row_count(lock, open_table(lock.table()).nrow());
    staged[part] = std::make_unique<StagedTable>(lock, container_files(lock.table()));
    staged[part]->release_unused_names();
    staged[part]->change([&](Table& table) {
      add_model_column(table, parts.column(), shapes, context);
      set_unfinished_mark(table, parts.column(), marks(part));
    });
    staged[part]->save();
    descriptions.push_back({lock.table(), staged[part]->description()});
  }
  describe_references(parts, descriptions);
  if (descriptions.empty()) return;

  for (std::size_t part = 0; part < locks.size(); ++part) {
    if (!staged[part]) continue;
    staged[part]->publish_storage();
    // casacore refuses to lock a table whose sync data has another number of columns.
    locks[part]->clear_sync_data();
  }
  replace_descriptions(descriptions);
  for (const std::unique_ptr<StagedTable>& table : staged) {
    if (table) table->announce();
  }
}

void change_description(WriteLock& lock, const std::function<void(Table&)>& action) {
  StagedTable staged(lock, container_files(lock.table()));
  staged.change(action);
  staged.save();
  replace_file(staged.description(), lock.table() / "table.dat");
  staged.announce();
}

}  // namespace uvsplat
