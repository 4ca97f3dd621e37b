#pragma once

#include <string>
#include <vector>

#include <casacore/tables/Tables/Table.h>

#include "engine/formats/datasets/model_writer.hpp"

// A keyword of a model column lists the channels that uvsplat has written to. It tells a model that
// is zero in some channels from one that never covered them.

namespace uvsplat {

/// Only their fields, setups and channels are set. A list in an unknown format counts as empty.
std::vector<ModelRegion> read_predicted_channels(const casacore::Table& table,
                                                 const std::string& column);
/// To the list of a plain table.
void add_predicted_channels(casacore::Table& table, const std::string& column,
                            std::vector<ModelRegion> regions);

}  // namespace uvsplat
