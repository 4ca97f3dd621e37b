#pragma once

#include "jobs/image/planes/slice_imager.hpp"

namespace uvsplat {

using SliceImagers = std::vector<std::unique_ptr<SliceImager>>;

/// How many images are in memory while so many slices are imaged together.
int images_held(const ImagingOptions& options, std::size_t slices, bool multiscale);
/// How many more a CrossValidation holds.
int images_for_trials(const ImagingOptions& options, std::size_t slices);

/// The code and buffers of the program and its libraries. It is an estimate, and not the process's
/// size now, so that a rerun takes the same parts and a host program's own memory does not count.
inline constexpr double base_program_bytes = 55e6;

struct MemoryBudget {
  double host_bytes = 0;
  double device_bytes = 0;   ///< 0 for all of the device's.
  int images = 0;            ///< That must fit beside the samples and the operators.
  double waiting_bytes = 0;  ///< Of other samples in memory.
  double program_bytes = base_program_bytes;  ///< With any driver, and MPI.

  double spare_bytes() const { return host_bytes - program_bytes; }
};

/// Sets aside what the program takes to start with this gridder, and throws ResourceError if that
/// leaves nothing. `auto` becomes `cpu` where a GPU's driver would leave too little.
MemoryBudget start_budget(double host_bytes, std::string& gridder, const gpu::DeviceOptions& device,
                          int ranks, const RunContext& context);
/// Throws ResourceError if the images alone cannot fit, or a named gridder cannot index them. It
/// needs no samples, but given their extent it checks the grid that weights them too.
void check_room_for_pixels(const ImagingOptions& options, const ImageGeometry& geometry,
                           const MemoryBudget& budget, const SampleExtent& extent = {});
/// What the images leave for a method's grids and tables.
double room_for_grids(Backend& backend, const ImageGeometry& geometry, const MemoryBudget& budget);
/// What so many bytes of grids and images on a back end take from the host.
double fixed_bytes_on_host(Backend& backend, const ImageGeometry& geometry, double bytes);
/// Throws ResourceError unless the slices fit as they are. Returns what they need.
double check_memory(const SliceImagers& slices, const MemoryBudget& budget);
/// Throws ResourceError unless the images and the grids alone fit.
void check_memory_without_samples(const SliceImagers& slices, MemoryBudget budget);
/// Whether they would fit whole, or else the samples would have a third of the memory to stream
/// through.
bool leaves_room_for_samples(const SliceImagers& slices, const MemoryBudget& budget);
/// Whether they would fit with all their samples in memory.
bool fits_whole(const SliceImagers& slices, const MemoryBudget& budget);
/// Has the slices take their samples from a scratch file, in parts as large as fit. Returns
/// the number of parts.
std::size_t stream_to_fit(const SliceImagers& slices, const MemoryBudget& budget,
                          const std::shared_ptr<ScratchFile>& file);

/// How much of a cache to load at a time, before the operators' needs are known.
double light_part_bytes(const MemoryBudget& budget);

}  // namespace uvsplat
