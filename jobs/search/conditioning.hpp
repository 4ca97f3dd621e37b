#pragma once

#include <cstdint>

#include "jobs/search/integration.hpp"

namespace uvsplat::search {

/// Of samples with a weight.
struct Rejections {
  std::uint64_t samples = 0;
  std::uint64_t in_channels = 0;
  std::uint64_t in_baselines = 0;
};

/// Makes the `change` of the integrations in `block`.
///
/// The steady sky of `window`, which holds the block, is subtracted. The weights are then scaled to
/// the measured noise, and what stands out from it is rejected.
void condition(Ring& ring, int channels, StepRange block, StepRange window, Rejections& rejections);

}  // namespace uvsplat::search
