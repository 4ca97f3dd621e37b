#pragma once

#include <string>

#include "jobs/search/search.hpp"

namespace uvsplat::search {

/// The bytes of a PNG figure: the pulse, its spectrum, the DM-time plane and the cut-out.
std::string encode_summary_png(const Candidate& candidate, const Observation& observation);

}  // namespace uvsplat::search
