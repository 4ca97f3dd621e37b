#pragma once

#include "compute/methods/method_plan.hpp"

namespace uvsplat {

/// Image-domain gridding, with any screens and beams in its subgrids. It takes the place of the
/// gridder's own algorithm. Screens that do not cover the samples or the image are an InputError.
MethodPlan plan_idg(const OperatorRequest& request);

}  // namespace uvsplat
