#pragma once

#include <functional>
#include <span>

#include <casacore/casa/Arrays/IPosition.h>
#include <casacore/tables/Tables/RefRows.h>

#include "engine/formats/datasets/model_writer.hpp"
#include "engine/formats/ms/staged_table.hpp"

// The cells of a model column in one plain table.

namespace uvsplat {

/// The shape of the cells of a data description.
using CellShapes = std::function<casacore::IPosition(int description)>;

/// Calls visit(row, the shape that its data description implies) for every row.
void for_each_cell(const casacore::Table& table, const CellShapes& shapes,
                   const std::function<void(std::uint64_t, const casacore::IPosition&)>& visit);

/// Adds the column, in tiles of its own, and full of zeros.
void add_model_column(casacore::Table& table, const std::string& column, const CellShapes& shapes,
                      const RunContext& context);
void define_empty_cells(casacore::Table& table, const std::string& column, const CellShapes& shapes,
                        const RunContext& context);

casacore::RefRows refer_to(std::span<const std::uint64_t> rows);

/// How to change cells so that a fault harms no other column.
struct CellStrategy {
  std::string column;
  std::vector<std::string> files;         ///< Of the column's storage manager.
  std::vector<std::string> copied_files;  ///< The others are written in place.
  /// Whether some copy takes the place of a file that other programs keep open.
  bool replaces_open_files = false;
};

enum class CellChange {
  define,     ///< Gives empty cells a shape, and so changes the manager's index.
  overwrite,  ///< A cell may be left half written.
  merge,      ///< Old values stay in part, and would be lost in a half-written cell.
};

CellStrategy choose_strategy(const casacore::Table& table, const std::string& column,
                             CellChange change);

/// Changes cells, and then makes that last.
class CellUpdate {
 public:
  CellUpdate(WriteLock& lock, CellStrategy strategy);

  void change(const std::function<void(casacore::Table&)>& action) { staged_.change(action); }
  void commit();

 private:
  std::filesystem::path table_;
  CellStrategy strategy_;
  StagedTable staged_;
};

}  // namespace uvsplat
