#pragma once

#include "jobs/calibrate/rounds.hpp"

namespace uvsplat {

/// A chart for each antenna that has solutions: its phases against time and, unless all are one,
/// its amplitudes. `solutions` are those of to_solutions().
std::string encode_gains_png(const GainSolutions& solutions, const Calibration& calibration,
                             const Observation& observation);

}  // namespace uvsplat
