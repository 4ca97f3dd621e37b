#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "engine/sim/synthesis.hpp"

namespace uvsplat {

/// Gives all of a simulation's rows in order, then nothing.
using RowSupplier = std::function<std::optional<SimulatedRows>()>;

// Each output appears whole or not at all, even if the supplier throws.

void write_uvfits(const std::filesystem::path& path, const Simulation& simulation,
                  const RowSupplier& next_rows);

/// Only in builds with UVSPLAT_MEASUREMENT_SETS.
void write_measurement_set(const std::filesystem::path& path, const Simulation& simulation,
                           const RowSupplier& next_rows);

}  // namespace uvsplat
