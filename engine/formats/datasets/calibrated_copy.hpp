#pragma once

#include <functional>

#include "engine/calibration/gain_lookup.hpp"
#include "engine/formats/datasets/input.hpp"

namespace uvsplat {

/// Takes some rows of one setup, with all their channels and correlations as they are to be stored.
using CalibratedRows = std::function<void(const VisBlock&)>;

/// Reads every row in order, divides it by the gains, and flags what has none. Returns how many
/// values that was.
std::uint64_t calibrate_all_rows(Input& input, const GainLookup& gains, const CalibratedRows& take,
                                 const RunContext& context);

/// Each writes a copy of the input, with the values, weights and flags of calibrate_all_rows(). It
/// appears whole or not at all. A set's copy has them in DATA, and no other column of visibilities.
std::uint64_t write_calibrated_uvfits(Input& input, const GainLookup& gains,
                                      const std::filesystem::path& output,
                                      const RunContext& context);
std::uint64_t write_calibrated_set(Input& input, const GainLookup& gains,
                                   const std::filesystem::path& output, const RunContext& context);

}  // namespace uvsplat
