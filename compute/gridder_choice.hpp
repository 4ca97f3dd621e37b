#pragma once

#include <memory>
#include <span>
#include <string>

#include "compute/registry.hpp"

namespace uvsplat {

/// A gridder, and the back end that it runs on.
struct GridderChoice {
  const GridderEntry* gridder = nullptr;
  std::unique_ptr<Backend> backend;
  std::string reason;       ///< Why `auto` took it; empty for a gridder that was named.
  bool may_change = false;  ///< Whether reconsider() may take another.
};

/// Starts the gridder of this name. `auto` takes the rasterizer on a hardware GPU, and else `cpu`.
GridderChoice start_gridder(std::string_view name, const gpu::DeviceOptions& device,
                            double epsilon);

/// Whether `auto` takes the rasterizer, at an epsilon that it can reach.
bool prefers_raster(const gpu::DeviceOptions& device);

struct JobOutline {
  ImageGeometry geometry;
  double epsilon = 0;
  KernelRequest kernel;
  int images = images_while_cleaning;  ///< In memory at once.
};

/// For a job that is too large for the GPU's memory, takes `cpu`. For another large job, times each
/// gridder on a small copy of it, and takes one that is at least twice as fast.
void reconsider(GridderChoice& choice, const JobOutline& job, const SampleSet& samples,
                const RunContext& context);

/// Which of the times to take, when the first is the favourite.
std::size_t clear_winner(std::span<const double> seconds);

}  // namespace uvsplat
