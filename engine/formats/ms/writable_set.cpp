#include "engine/formats/ms/writable_set.hpp"

#include <chrono>
#include <stdexcept>
#include <thread>

#include <casacore/tables/DataMan/DataManager.h>
#include <casacore/tables/Tables/ColumnDesc.h>
#include <casacore/tables/Tables/TableColumn.h>
#include <casacore/tables/Tables/TableDesc.h>
#include <fmt/core.h>
#include <unistd.h>

#include "engine/core/error.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/input_file.hpp"
#include "engine/formats/ms/casacore_name.hpp"
#include "engine/formats/ms/open_table.hpp"
#include "engine/formats/ms/table_files.hpp"
#include "engine/formats/ms/unfinished_mark.hpp"

namespace uvsplat {
namespace {

namespace fs = std::filesystem;
using casacore::IPosition;
using casacore::Table;

constexpr std::string_view remove_column =
    "remove the column, as taql 'ALTER TABLE the.ms DROP COLUMN MODEL_DATA' does";
constexpr std::string_view close_it =
    "by another process, such as CASA or a Python session; close the set there, or wait until that "
    "is done";

void check_permissions(const fs::path& table) {
  bool writable = access(table.c_str(), W_OK) == 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(table)) {
    if (entry.path().filename().string().starts_with("table."))
      writable = writable && access(entry.path().c_str(), W_OK) == 0;
  }
  if (writable) return;
  reject_input(
      table, "is read-only, so MODEL_DATA cannot be written; use chmod -R u+w, or work on a copy");
}

void check_column(const fs::path& set, const Table& part) {
  const casacore::ColumnDesc& column = part.tableDesc().columnDesc(model_column_name);
  if (!column.isArray() || column.dataType() != casacore::TpComplex ||
      (column.ndim() > 0 && column.ndim() != 2)) {
    reject_input(set, fmt::format("its MODEL_DATA does not hold matrices of single complex "
                                  "numbers; {}",
                                  remove_column));
  }
  // Dysco would round the model far beyond any epsilon.
  if (!part.isColumnStored(model_column_name) ||
      part.findDataManager(model_column_name, true)->dataManagerType() == "DyscoStMan") {
    reject_input(set, fmt::format("its MODEL_DATA is virtual or compressed; {}", remove_column));
  }
  read_unfinished_mark(set, part);
}

bool try_lock_all(const SetParts& parts, WriteLocks& locks) {
  for (const fs::path& path : parts.paths()) {
    if (locks.emplace_back(std::make_unique<WriteLock>(path))->try_lock()) continue;
    // To hold some while waiting for others could be a deadlock.
    locks.clear();
    return false;
  }
  return true;
}

}  // namespace

WriteLocks lock_parts(const fs::path& set, const SetParts& parts, const RunContext* waiting) {
  WriteLocks locks;
  for (bool told = false; !try_lock_all(parts, locks); told = true) {
    if (waiting == nullptr) reject_input(set, fmt::format("is locked {}", close_it));
    if (!told)
      waiting->notice(fmt::format("Waiting for another process to unlock {}", set.string()));
    waiting->check_stop();
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
  for (const fs::path& path : parts.paths()) {
    // casacore has one handle for each table, and an older one would not see the changes.
    if (Table::isOpened(casacore_name(path)))
      throw std::logic_error(path.string() + " is still open for reading");
    settle_files(path);
    StagedTable::remove_debris(path);
  }
  for (const SetParts::View& view : parts.views()) settle_files(view.path);
  return locks;
}

bool has_model(const Table& table) {
  return table.tableDesc().isColumn(model_column_name);
}

void check_model_kind(const fs::path& set, const SetParts& parts) {
  for (const fs::path& path : parts.paths()) {
    check_permissions(path);
    if (const Table part = open_table(path); has_model(part)) check_column(set, part);
  }
  for (const auto& [path, view] : parts.views()) {
    if (!view.is_reference) continue;
    if (!view.column_in_part.contains(model_column_name)) check_permissions(path);
    for (const auto& [name, source] : view.column_in_part) {
      if ((name == model_column_name) == (source == model_column_name)) continue;
      reject_input(set, fmt::format("shows the column {} of another set as {}; name that set, or "
                                    "make a plain copy with CASA's split",
                                    source, name));
    }
  }
}

bool check_model_shapes(const fs::path& set, const Table& part, const CellShapes& shapes) {
  const casacore::TableColumn model(part, model_column_name);
  bool has_empty_cells = false;
  for_each_cell(part, shapes, [&](std::uint64_t row, const IPosition& shape) {
    if (!model.isDefined(row)) {
      has_empty_cells = true;
    } else if (!model.shape(row).isEqual(shape)) {
      reject_input(set,
                   fmt::format("its MODEL_DATA has the shape {} in row {}, where the data "
                               "description implies {}; {}",
                               model.shape(row).toString(), row, shape.toString(), remove_column));
    }
  });
  return has_empty_cells;
}

void check_space(const fs::path& set, const Table& part, const CellShapes& shapes) {
  double bytes = 0;
  for_each_cell(part, shapes, [&](std::uint64_t /*row*/, const IPosition& shape) {
    bytes += static_cast<double>(shape.product()) * sizeof(Complex);
  });
  std::error_code error;
  const auto available = static_cast<double>(fs::space(part.tableName().c_str(), error).available);
  if (error || bytes < available) return;
  throw ResourceError(fmt::format("{}: MODEL_DATA needs {}, and the disk has {}; free some space",
                                  set.string(), format_bytes(bytes), format_bytes(available)));
}

void check_unused(const fs::path& set, const WriteLock& lock, const CellStrategy& strategy) {
  if (strategy.replaces_open_files && lock.is_open_elsewhere())
    reject_input(set, fmt::format("is held open {}", close_it));
}

}  // namespace uvsplat
