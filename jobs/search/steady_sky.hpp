#pragma once

#include "jobs/search/integration.hpp"

namespace uvsplat::search {

/// Leaves in the `change` of `block` what differs from the steady sky, unweighted.
///
/// That sky is a straight line through each sample's values in `window`, so that the fringes of a
/// turning Earth go too. An integration in which a channel stands out has no say in its lines.
void subtract_steady_sky(Ring& ring, int channels, StepRange block, StepRange window);

}  // namespace uvsplat::search
