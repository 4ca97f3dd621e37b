#pragma once

#include <string>
#include <vector>

#include "engine/formats/datasets/read_plan.hpp"

namespace uvsplat {

std::string describe_setup_without_hands(const Setup& setup, const Selection& selection);
std::string why_nothing_is_selected(const Input& input, const ReadPlan& plan,
                                    const Selection& selection);

/// Reads each band's first and last row, so that a wrong shape or a short file shows at once.
/// Refuses data that still need their calibration tables. Returns the notices about them.
std::vector<std::string> inspect_bands(Input& input, const ReadPlan& plan,
                                       const Selection& selection);

}  // namespace uvsplat
