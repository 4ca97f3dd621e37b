#pragma once

#include "compute/methods/method_choice.hpp"
#include "engine/samples/tangent_offset.hpp"

namespace uvsplat {

/// As choose_method, for an image whose centre lies at `offset` in the tangent plane. The samples'
/// phases are those of that centre, and their slanted baselines fit its grid. It takes no beams.
ChosenMethod choose_off_centre(const OperatorRequest& request, const TangentOffset& offset,
                               const MethodOptions& options, const Workload& workload);

}  // namespace uvsplat
