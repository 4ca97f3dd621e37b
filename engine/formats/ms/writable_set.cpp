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

constexpr std::string_view close_it =
    "by another process, such as CASA or a Python session; close the set there, or wait until that "
    "is done";

std::string cure_for_column(const std::string& column) {
  // Another name may be that of a column which the set needs.
  if (column != "MODEL_DATA") return "choose another --model-column";
  return "remove the column, as taql 'ALTER TABLE the.ms DROP COLUMN MODEL_DATA' does";
}

void check_permissions(const fs::path& table, const std::string& column) {
  bool writable = access(table.c_str(), W_OK) == 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(table)) {
    if (entry.path().filename().string().starts_with("table."))
      writable = writable && access(entry.path().c_str(), W_OK) == 0;
  }
  if (writable) return;
  reject_input(
      table,
      fmt::format("is read-only, so {} cannot be written; use chmod -R u+w, or work on a copy",
                  column));
}

void check_column(const fs::path& set, const Table& part, const std::string& column) {
  const casacore::ColumnDesc& kind = part.tableDesc().columnDesc(column);
  if (!kind.isArray() || kind.dataType() != casacore::TpComplex ||
      (kind.ndim() > 0 && kind.ndim() != 2)) {
    reject_input(set, fmt::format("its {} does not hold matrices of single complex "
                                  "numbers; {}",
                                  column, cure_for_column(column)));
  }
  // Dysco would round the model far beyond any epsilon.
  if (!part.isColumnStored(column) ||
      part.findDataManager(column, true)->dataManagerType() == "DyscoStMan") {
    reject_input(
        set, fmt::format("its {} is virtual or compressed; {}", column, cure_for_column(column)));
  }
  read_unfinished_mark(set, part, column);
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

bool has_column(const Table& table, const std::string& column) {
  return table.tableDesc().isColumn(column);
}

void check_model_kind(const fs::path& set, const SetParts& parts) {
  const std::string& column = parts.column();
  for (const fs::path& path : parts.paths()) {
    check_permissions(path, column);
    if (const Table part = open_table(path); has_column(part, column))
      check_column(set, part, column);
  }
  for (const auto& [path, view] : parts.views()) {
    if (!view.is_reference) continue;
    if (!view.column_in_part.contains(column)) check_permissions(path, column);
    for (const auto& [name, source] : view.column_in_part) {
      if ((name == column) == (source == column)) continue;
      reject_input(set, fmt::format("shows the column {} of another set as {}; name that set, or "
                                    "make a plain copy with CASA's split",
                                    source, name));
    }
  }
}

bool check_model_shapes(const fs::path& set, const Table& part, const std::string& column,
                        const CellShapes& shapes) {
  const casacore::TableColumn model(part, column);
  bool has_empty_cells = false;
  for_each_cell(part, shapes, [&](std::uint64_t row, const IPosition& shape) {
    if (!model.isDefined(row)) {
      has_empty_cells = true;
    } else if (!model.shape(row).isEqual(shape)) {
      reject_input(set, fmt::format("its {} has the shape {} in row {}, where the data "
                                    "description implies {}; {}",
                                    column, model.shape(row).toString(), row, shape.toString(),
                                    cure_for_column(column)));
    }
  });
  return has_empty_cells;
}

void check_space(const fs::path& set, const Table& part, const std::string& column,
                 const CellShapes& shapes) {
  double bytes = 0;
  for_each_cell(part, shapes, [&](std::uint64_t /*row*/, const IPosition& shape) {
    bytes += static_cast<double>(shape.product()) * sizeof(Complex);
  });
  std::error_code error;
  const auto available = static_cast<double>(fs::space(part.tableName().c_str(), error).available);
  if (error || bytes < available) return;
  throw ResourceError(fmt::format("{}: {} needs {}, and the disk has {}; free some space",
                                  set.string(), column, format_bytes(bytes),
                                  format_bytes(available)));
}

void check_unused(const fs::path& set, const WriteLock& lock, const CellStrategy& strategy) {
  if (strategy.replaces_open_files && lock.is_open_elsewhere())
    reject_input(set, fmt::format("is held open {}", close_it));
}

}  // namespace uvsplat
