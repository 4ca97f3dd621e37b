#pragma once

#include "compute/methods/method_plan.hpp"

namespace uvsplat {

/// What one adjoint or prediction costs, in the unit of its gridder's CostModel.
struct PassCost {
  double samples = 0;  ///< Gridding.
  double grids = 0;    ///< Transforms, and all else that it would cost without samples.
};

PassCost cost_of_pass(const MethodPlan& method);

/// What turns one gridder's costs into seconds on one device.
struct Speed {
  double start_s = 0;     ///< To start the device and build its pipelines.
  double prepare_s = 0;   ///< For each sample: sorting, uploading and the CPU's check.
  double sample_s = 0;    ///< For each unit of PassCost::samples.
  double grid_s = 0;      ///< For each unit of PassCost::grids.
  double download_s = 0;  ///< For each pixel.

  // Of whole passes, on a small image of many samples and on a large one of few.
  double samples_per_s = 0;
  double pixels_per_s = 0;
};

/// Takes a few seconds at most. Throws DeviceError, which is a WrongImage for a gridder that
/// computes wrongly. The CPU's speed is that of all the cores, whatever limit there is on the
/// threads.
Speed measure_speed(const GridderEntry& gridder, const gpu::DeviceOptions& device,
                    const RunContext& context);
/// About the most memory that this takes.
inline constexpr double measuring_bytes = 400e6;

}  // namespace uvsplat
