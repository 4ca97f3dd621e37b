#pragma once

#include "engine/formats/datasets/read_plan.hpp"

namespace uvsplat {

/// Throws InputError if MODEL_DATA has a model in some channels of a field, but none was ever
/// written for others that are selected, so that subtracting it would leave the sky in those.
void check_model_coverage(Input& input, const ReadPlan& plan, const ChannelFilter& filter);

}  // namespace uvsplat
