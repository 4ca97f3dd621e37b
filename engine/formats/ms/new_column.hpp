#pragma once

#include <functional>

#include "engine/formats/ms/unfinished_mark.hpp"
#include "engine/formats/ms/writable_set.hpp"

namespace uvsplat {

/// Gives the model column to every part of a set that lacks it, and makes every reference on the
/// way show it, all at one instant. A new column is full of zeros, and has the mark `marks(part)`.
void add_missing_columns(const SetParts& parts, const WriteLocks& locks, const CellShapes& shapes,
                         const std::function<std::vector<MarkedRegion>(std::size_t)>& marks,
                         const RunContext& context);

/// Changes nothing but the table.dat of a plain table, as setting a keyword does.
void change_description(WriteLock& lock, const std::function<void(casacore::Table&)>& action);

}  // namespace uvsplat
