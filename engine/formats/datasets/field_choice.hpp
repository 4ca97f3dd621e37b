#pragma once

#include <string_view>

#include "engine/formats/datasets/read_plan.hpp"

namespace uvsplat {

/// Plans the field that the selection numbers or names or, without one, the only field with usable
/// data. For a mosaic it plans those of "all" fields, or of a list of numbers, ranges and names,
/// that have usable data; if none has, one plan stays. A plan has no band when the rest of the
/// selection leaves nothing of this input.
std::vector<ReadPlan> plan_fields(Input& input, const ChannelFilter& channels,
                                  const RunContext& context);

/// Whether the text is "all", a list or a range, such as "0,2" or "3~7".
bool names_several_fields(std::string_view wanted);

}  // namespace uvsplat
