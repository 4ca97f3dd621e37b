#pragma once

#include <cstdint>

#include "engine/search/integration.hpp"

namespace uvsplat::search {

struct StepRange {
  Step begin = 0;
  Step end = 0;

  int size() const { return static_cast<int>(end - begin); }
};

/// Of samples with a weight.
struct Rejections {
  std::uint64_t samples = 0;
  std::uint64_t in_channels = 0;
  std::uint64_t in_baselines = 0;
};

/// Makes the `change` of the integrations in `block`.
///
/// The steady sky is a straight line through each sample's values in `window`, which holds the
/// block, so that the fringes of a turning Earth go too. The weights are then scaled to the
/// measured noise, and what stands out from it is rejected.
void condition(Ring& ring, int channels, StepRange block, StepRange window, Rejections& rejections);

}  // namespace uvsplat::search
