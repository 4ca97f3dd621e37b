#pragma once

#include <memory>

#include "engine/gpu/device.hpp"
#include "engine/search/search_grid.hpp"

namespace uvsplat::search {

// The grid must outlive each.

std::unique_ptr<TrialImager> make_cpu_trial_imager(const SearchGrid& grid);

/// Throws ResourceError where the device cannot blend floats, or hold the grid.
std::unique_ptr<TrialImager> make_raster_trial_imager(const SearchGrid& grid,
                                                      const gpu::DeviceOptions& options);

}  // namespace uvsplat::search
