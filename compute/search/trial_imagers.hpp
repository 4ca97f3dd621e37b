#pragma once

#include <memory>

#include "compute/probe/probe.hpp"
#include "compute/search/search_grid.hpp"
#include "engine/gpu/device.hpp"

namespace uvsplat::search {

// The grid must outlive each.

std::unique_ptr<TrialImager> make_cpu_trial_imager(const SearchGrid& grid);

/// Throws ResourceError where the device cannot blend floats, or hold the grid.
std::unique_ptr<TrialImager> make_raster_trial_imager(const SearchGrid& grid,
                                                      const gpu::DeviceOptions& options);

/// Makes one image in 512 again on the CPU. If they differ it calls `on_fault`, and unless that
/// throws, the CPU takes over.
std::unique_ptr<TrialImager> with_probe(std::unique_ptr<TrialImager> device, const SearchGrid& grid,
                                        std::function<void(const WrongImage&)> on_fault);

}  // namespace uvsplat::search
