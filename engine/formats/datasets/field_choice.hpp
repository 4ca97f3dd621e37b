#pragma once

#include <string>

#include "engine/formats/datasets/read_plan.hpp"

namespace uvsplat {

/// Plans the field that `wanted` numbers or names or, when that is empty, the only field with
/// usable data. The plan has no band when the rest of the selection leaves nothing of this input.
ReadPlan plan_input(Input& input, const std::string& wanted, const ChannelFilter& channels,
                    const RunContext& context);

/// Plans those of "all" fields, or of a list of numbers, ranges and names, that have usable data.
/// If none has, one plan stays, as above.
std::vector<ReadPlan> plan_mosaic(Input& input, const std::string& wanted,
                                  const ChannelFilter& channels, const RunContext& context);

/// Whether the text is "all", a list or a range, such as "0,2" or "3~7".
bool names_several_fields(std::string_view wanted);

}  // namespace uvsplat
