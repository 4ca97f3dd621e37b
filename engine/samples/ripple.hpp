#pragma once

#include <span>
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

/// The part of a model that lies in emission brighter than the restored image's deepest hole. CLEAN
/// fits bad data too, with stripes that have as many holes as ridges, and so hides them.
HostImage trusted_model(HostImage model, const HostImage& restored);

/// The residual under a window that falls smoothly to zero at the edges of `box`, which is in
/// pixels. Its mean is taken out, so that the shortest baselines are not blamed for an offset.
HostImage ripple_pattern(const HostImage& residual, const Bounds& box);

/// Each sample's share of the pattern. They add up to 1, or are all zero if there is no pattern.
/// `model` is empty when there is none.
ChunkShares ripple_shares(const SampleSet& samples, const ChunkValues& model,
                          const ChunkValues& pattern);

struct RippleSource {
  BaselineSpan span;  ///< Of a baseline, an antenna or the whole array.
  double share = 0;   ///< Of its samples, less those of the sources before it.
};

/// Up to `count` stretches that have far more of the pattern than their weight accounts for, the
/// worst first, or none if the first three make under half of it, and none is glaring. One that
/// holds most of a scan holds it all. `scans` are in order.
std::vector<RippleSource> find_culprits(const SampleSet& samples, const ChunkShares& shares,
                                        std::span<const BaselineSpan> scans, std::size_t count);

}  // namespace uvsplat
