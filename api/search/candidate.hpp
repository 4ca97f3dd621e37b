#pragma once

#include "api/search/search.hpp"
#include "engine/search/burst_fit.hpp"

namespace uvsplat::search {

/// All of a candidate but its times.
Candidate describe(const BurstFit& fit, const SearchBand& band, const SkyDirection& phase_centre);

}  // namespace uvsplat::search
