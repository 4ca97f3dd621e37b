#pragma once

#include "engine/samples/visibility_source.hpp"
#include "jobs/correlate/correlator.hpp"

namespace uvsplat {

/// The samples that reading the correlator's output would give, one integration to a chunk, with no
/// file between. It rewinds by correlating again. The correlator must outlive it.
std::unique_ptr<VisibilitySource> open_correlation(Correlator& correlator,
                                                   const Selection& selection);

}  // namespace uvsplat
