#pragma once

#include "jobs/search/burst_fit.hpp"
#include "jobs/search/search.hpp"

namespace uvsplat::search {

/// All of a candidate but its times.
Candidate describe(const BurstFit& fit, const SearchBand& band, const SkyDirection& phase_centre);

}  // namespace uvsplat::search
