#pragma once

#include <memory>

#include "engine/calibration/gain_lookup.hpp"
#include "engine/formats/datasets/input.hpp"

namespace uvsplat {

/// The gains of an input's antennas. Throws InputError if the solutions are not of these data, and
/// warns of antennas that they lack.
std::shared_ptr<const GainLookup> gains_for(Input& input,
                                            std::shared_ptr<const GainSolutions> solutions,
                                            const RunContext& context);

}  // namespace uvsplat
