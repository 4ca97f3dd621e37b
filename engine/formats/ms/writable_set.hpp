#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "engine/formats/ms/model_cells.hpp"
#include "engine/formats/ms/set_parts.hpp"

// Whether a Measurement Set can take a model. `set` is its name for messages.

namespace uvsplat {

using WriteLocks = std::vector<std::unique_ptr<WriteLock>>;

/// Locks every part, and clears away what interrupted runs have left. It waits for other programs
/// if it has a context, and otherwise throws InputError.
WriteLocks lock_parts(const std::filesystem::path& set, const SetParts& parts,
                      const RunContext* waiting);

bool has_column(const casacore::Table& table, const std::string& column);

/// Throws InputError for a set that is read-only, or whose model column is of the wrong kind.
void check_model_kind(const std::filesystem::path& set, const SetParts& parts);

/// Throws InputError for a cell of the wrong shape. Gives whether any cell is empty.
bool check_model_shapes(const std::filesystem::path& set, const casacore::Table& part,
                        const std::string& column, const CellShapes& shapes);

/// Throws ResourceError if a new column would not fit on the disk.
void check_space(const std::filesystem::path& set, const casacore::Table& part,
                 const std::string& column, const CellShapes& shapes);

/// Throws InputError if another program would go on using a file that has been replaced.
void check_unused(const std::filesystem::path& set, const WriteLock& lock,
                  const CellStrategy& strategy);

}  // namespace uvsplat
