#pragma once

#include "api/planes/slice_imager.hpp"

namespace uvsplat {

using SliceImagers = std::vector<std::unique_ptr<SliceImager>>;

/// How many images are in memory while so many slices are imaged together.
int images_held(const ImagingOptions& options, std::size_t slices, bool multiscale);

struct MemoryBudget {
  double host_bytes = 0;
  double device_bytes = 0;   ///< 0 for all of the device's.
  int images = 0;            ///< That must fit beside the samples and the operators.
  double waiting_bytes = 0;  ///< Of other samples in memory.
};

/// Throws ResourceError if no gridder could fit images of this size. It needs no samples.
void check_room_for_pixels(const ImageGeometry& geometry, double budget_bytes);
/// Throws ResourceError unless the slices fit as they are. Returns what they need.
double check_memory(const SliceImagers& slices, const MemoryBudget& budget);
/// Throws ResourceError unless the images and the grids alone fit.
void check_memory_without_samples(const SliceImagers& slices, MemoryBudget budget);
/// Whether they would fit with all their samples in memory.
bool fits_whole(const SliceImagers& slices, const MemoryBudget& budget);
/// Has the slices take their samples from a scratch file, in parts as large as fit. Returns
/// the number of parts.
std::size_t stream_to_fit(const SliceImagers& slices, const MemoryBudget& budget,
                          const std::shared_ptr<ScratchFile>& file);

/// How much of a cache to load at a time, before the operators' needs are known.
double light_part_bytes(double budget_bytes);

}  // namespace uvsplat
