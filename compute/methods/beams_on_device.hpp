#pragma once

#include "compute/methods/method_plan.hpp"

namespace uvsplat {

/// Whether the request has beams, a Vulkan device, and patterns that it can hold.
bool can_keep_beams_on_device(const OperatorRequest& request);

/// W-stacking with beams in the image, for major cycles. Each pattern and its samples are uploaded
/// once and stay, where plan_beams_in_image saves that memory and prepares them for each pass.
MethodPlan plan_beams_on_device(const OperatorRequest& request);

}  // namespace uvsplat
