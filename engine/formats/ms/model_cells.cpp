#include "engine/formats/ms/model_cells.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include <casacore/tables/DataMan/StandardStManAccessor.h>
#include <casacore/tables/DataMan/TiledColumnStMan.h>
#include <casacore/tables/DataMan/TiledShapeStMan.h>
#include <casacore/tables/Tables/ArrColDesc.h>
#include <casacore/tables/Tables/ArrayColumn.h>
#include <casacore/tables/Tables/ScalarColumn.h>
#include <casacore/tables/Tables/TableDesc.h>

#include "engine/formats/ms/storage.hpp"
#include "engine/formats/output_file.hpp"

namespace uvsplat {
namespace {

using casacore::IPosition;
using casacore::Table;

constexpr ssize_t tile_values = 16384;

std::string unused_manager_name(const Table& table) {
  std::set<std::string> taken;
  for (const casacore::String& column : table.tableDesc().columnNames())
    taken.insert(table.findDataManager(column, true)->dataManagerName());
  std::string name = "TiledModelData";
  while (taken.contains(name) || table.tableDesc().isHypercolumn(name)) name += '_';
  return name;
}

}  // namespace

void for_each_cell(const Table& table, const CellShapes& shapes,
                   const std::function<void(std::uint64_t, const IPosition&)>& visit) {
  std::map<int, IPosition> known;
  std::uint64_t row = 0;
  for (const int id : casacore::ScalarColumn<int>(table, "DATA_DESC_ID").getColumn()) {
    if (!known.contains(id)) known.emplace(id, shapes(id));
    visit(row++, known.at(id));
  }
}

void add_model_column(Table& table, const std::string& column, const CellShapes& shapes,
                      const RunContext& context) {
  IPosition shape;
  bool varies = false;
  for_each_cell(table, shapes, [&](std::uint64_t row, const IPosition& own) {
    if (row == 0) shape = own;
    varies = varies || !shape.isEqual(own);
  });
  if (shape.empty()) shape = shapes(0);
  const IPosition tile{shape[0], shape[1], std::max<ssize_t>(tile_values / shape.product(), 1)};
  casacore::ArrayColumnDesc<casacore::Complex> description(column, "The model data", 2);
  if (varies) {
    table.addColumn(description, casacore::TiledShapeStMan(unused_manager_name(table), tile));
    define_empty_cells(table, column, shapes, context);
  } else {
    // Its tiles begin as zeros, so no cell needs defining.
    description.setShape(shape);
    table.addColumn(description, casacore::TiledColumnStMan(unused_manager_name(table), tile));
  }
}

void define_empty_cells(Table& table, const std::string& column, const CellShapes& shapes,
                        const RunContext& context) {
  casacore::ArrayColumn<casacore::Complex> model(table, column);
  casacore::Array<casacore::Complex> zeros;
  for_each_cell(table, shapes, [&](std::uint64_t row, const IPosition& shape) {
    if (model.isDefined(row)) return;
    context.check_stop();
    if (!zeros.shape().isEqual(shape)) zeros.assign(casacore::Array(shape, casacore::Complex()));
    model.put(row, zeros);
  });
}

casacore::RefRows refer_to(std::span<const std::uint64_t> rows) {
  const auto gap = [](std::uint64_t row, std::uint64_t next) { return next != row + 1; };
  if (std::ranges::adjacent_find(rows, gap) == rows.end()) return {rows.front(), rows.back()};
  return {casacore::Vector<casacore::rownr_t>(rows.begin(), rows.size(), 0)};
}

CellStrategy choose_strategy(const Table& table, const std::string& column, CellChange change) {
  const std::string manager = table.findDataManager(column, true)->dataManagerType();
  CellStrategy strategy{.column = column, .files = storage_files(table, column)};
  const bool tiled = manager.starts_with("Tiled");
  if (change == CellChange::merge || (!tiled && manager != "StandardStMan") ||
      !container_files(table.tableName().c_str()).empty()) {
    strategy.copied_files = strategy.files;
    strategy.replaces_open_files = true;
  } else if (tiled || change == CellChange::define) {
    // The other files are only appended to, or rewritten with the same bytes around the cells.
    strategy.copied_files = {strategy.files.at(0)};
    strategy.replaces_open_files = !tiled;
  }
  return strategy;
}

CellUpdate::CellUpdate(WriteLock& lock, CellStrategy strategy)
    : table_(lock.table()), strategy_(std::move(strategy)), staged_(lock, strategy_.copied_files) {
  staged_.change([&](Table& table) { tune_cache(table, strategy_.column); });
}

void CellUpdate::commit() {
  const bool in_place = strategy_.copied_files.empty();
  if (in_place) {
    // The standard manager's index lies among the cells of all its columns, which may be too many
    // to copy. It has not changed, but a flush would rewrite it.
    staged_.change([&](Table& table) {
      casacore::ROStandardStManAccessor(table, strategy_.column, true).clearCache();
    });
    staged_.abandon();
  } else {
    staged_.save();
  }
  for (const std::string& name : strategy_.files) sync_to_disk(table_ / name);
  if (!in_place) staged_.publish_storage();
  staged_.announce();
}

}  // namespace uvsplat
