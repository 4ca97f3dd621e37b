#pragma once

#include <vector>

#include "engine/core/host_image.hpp"
#include "engine/core/polygon.hpp"
#include "engine/samples/exclusions.hpp"
#include "engine/samples/samples.hpp"

// Which samples make a pattern in the residual image? Multiply the residual by a window, and call
// that the pattern. The residual is a sum over samples, so its product with the pattern is one too:
//
//   Σ pattern · residual = Σ weight · Re[(V − model) · conj(P)] / Σ weight
//
// where P is the pattern's predicted visibility. Each term is one sample's share.

namespace uvsplat {

using ChunkValues = std::vector<BulkVector<Complex>>;
using ChunkShares = std::vector<BulkVector<float>>;

/// The residual under a window that falls smoothly to zero at the edges of `box`, which is in
/// pixels. Its mean is taken out, so that the shortest baselines are not blamed for an offset.
HostImage ripple_pattern(const HostImage& residual, const Bounds& box);

/// Each sample's share of the pattern. They add up to 1, or are all zero if there is no pattern.
/// `model` is empty when there is none.
ChunkShares ripple_shares(const SampleSet& samples, const ChunkValues& model,
                          const ChunkValues& pattern);

struct RippleSource {
  BaselineSpan span;  ///< The stretch of time in which the baseline does most.
  double share = 0;   ///< Of the samples in that span.
};

/// The `count` baselines with the largest shares, largest first.
std::vector<RippleSource> rank_baselines(const SampleSet& samples, const ChunkShares& shares,
                                         std::size_t count);

}  // namespace uvsplat
