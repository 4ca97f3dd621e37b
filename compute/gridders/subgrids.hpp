#pragma once

#include "compute/gridders/launch.hpp"
#include "shaders/gridders/gridders.h"

namespace uvsplat::compute {

/// In workgroups.
inline constexpr std::size_t max_launch_subgrids = 4096;

/// How many strips of bins can reach one of `gather`'s sub-grids.
inline int strips_in_reach(int kernel_pixels) {
  return 1 + static_cast<int>(gpu::groups_for(kernel_pixels - 1, glsl::subgrid_pixels));
}

/// Has the device list the sub-grids that a page's samples reach, and plans the launches.
std::vector<Launch> list_subgrids(gpu::Device& device, const raster::SortedPage& page,
                                  int kernel_pixels, int touched_planes, WorkLists& lists);

}  // namespace uvsplat::compute
