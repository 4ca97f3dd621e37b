#pragma once

#include <optional>
#include <span>
#include <vector>

#include <casacore/tables/Tables/Table.h>

#include "engine/core/instrument.hpp"
#include "engine/formats/datasets/field.hpp"

namespace uvsplat {

/// For each time, the median over the antennas of the POINTING table's DIRECTION. One pass over its
/// times serves them all. With `several_fields`, a row that claims to hold for ever is not
/// believed.
std::vector<std::optional<RecordedPointing>> read_pointings(const casacore::Table& table,
                                                            std::span<const double> times_s,
                                                            std::span<const Station> stations,
                                                            bool several_fields);

}  // namespace uvsplat
