#pragma once

#include <limits>
#include <memory>
#include <string>

#include "compute/registry.hpp"
#include "engine/gpu/device_error.hpp"

namespace uvsplat {

/// A gridder, and the back end that it runs on.
struct GridderChoice {
  const GridderEntry* gridder = nullptr;
  std::unique_ptr<Backend> backend;
  std::string reason;       ///< Why `auto` took it; empty for a gridder that was named.
  bool may_change = false;  ///< Whether reconsider() may take another.
  bool fell_back = false;   ///< Whether the reason is that a device failed.

  /// Whether the CPU should take over after a DeviceError.
  bool may_fall_back() const { return !reason.empty() && gridder->uses_device(); }
  /// Says what `auto` took, and why.
  void announce(const RunContext& context) const;
};

/// Starts the gridder of this name. `auto` takes the rasterizer on a device that the options name,
/// and otherwise `cpu` until it is reconsidered.
GridderChoice start_gridder(std::string_view name, const gpu::DeviceOptions& device,
                            double epsilon);

/// The CPU, in place of a device that failed.
GridderChoice fall_back(const DeviceError& error);

/// All the work that one process will ask of a gridder.
struct JobOutline {
  ImageGeometry geometry;
  double epsilon = 0;
  SampleExtent extent;  ///< Of one operator's samples.
  double passes = 1;    ///< Adjoints and predictions, of each operator.
  double operators = 1;
  int images = 2;  ///< In memory at once, as are the next.
  int resident_operators = 1;
  KernelRequest kernel;
  double host_bytes = std::numeric_limits<double>::infinity();  ///< For images, grids and samples.
  double device_bytes = 0;                                      ///< 0 for all of the device's.
  int rank_on_host = 0;
  bool raster_only = false;  ///< For a job that no compute gridder can do.
};

/// So many samples all over an image's grid, with no w-term.
SampleExtent filling_extent(const ImageGeometry& geometry, std::uint64_t samples);

/// Takes a gridder on a GPU where that should do the whole job clearly sooner. The same job on the
/// same machine gets the same choice, whatever the threads, and that gridder's reruns agree.
void reconsider(GridderChoice& choice, const JobOutline& job, const gpu::DeviceOptions& device,
                const RunContext& context);

/// The --device of a host's nth rank, which deals out its GPUs of the best kind. Empty where it
/// has no more than one.
std::string device_of_rank(const std::vector<gpu::DeviceInfo>& devices, int rank_on_host);

}  // namespace uvsplat
