#pragma once

#include <string>

#include "engine/io/read_plan.hpp"

namespace uvsplat {

/// Plans the field that `wanted` numbers or names or, when that is empty, the only field with
/// usable data. The plan has no band when the rest of the selection leaves nothing of this input.
ReadPlan plan_input(Input& input, const std::string& wanted, const ChannelFilter& channels,
                    const RunContext& context);

}  // namespace uvsplat
