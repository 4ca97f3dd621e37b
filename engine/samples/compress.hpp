#pragma once

#include <cstdint>

#include "engine/core/geometry.hpp"
#include "engine/core/run_context.hpp"
#include "engine/samples/samples.hpp"

namespace uvsplat {

struct Compression {
  SampleSet samples;
  std::uint64_t before = 0;  ///< Both count kept samples.
  std::uint64_t after = 0;
  double error = 0;  ///< The largest bound of any merged run: 0 if nothing was merged.

  double ratio() const {
    return after == 0 ? 1 : static_cast<double>(before) / static_cast<double>(after);
  }
};

/// Muscat's (2013) compression, held to an error: merges the consecutive samples of a baseline that
/// fall together, in time or in frequency, whichever are the closer.
///
/// At every pixel, each sample's part in the dirty image, the PSF and the image of any model stays
/// within `error` of its own size, whatever the data are; a gridder can have the rest of the
/// epsilon. The samples must have their imaging weights and fit the grid, and so do the new ones.
/// Those lie in chunks of one channel, so the result is good only for imaging this geometry.
Compression compress(SampleSet samples, const ImageGeometry& geometry, double error,
                     const RunContext& context);

}  // namespace uvsplat
