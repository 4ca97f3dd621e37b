#pragma once

#include <memory>
#include <mutex>

#include "engine/gpu/device.hpp"
#include "engine/gpu/device_grid.hpp"
#include "engine/ops/gridder.hpp"
#include "engine/ops/kernels/sample_order.hpp"

namespace uvsplat::compute {

/// The runs that a cap keeps out of their bins. Any thread may add to them.
class OverflowingRuns {
 public:
  void add(std::span<const ChannelRun> runs);
  /// In the order of the input, whatever the threads did.
  std::vector<ChannelRun> sorted() const;

 private:
  std::mutex lock_;
  std::vector<ChannelRun> runs_;
};

/// Grids some of the samples with the `cpu` gridder, for adding to a grid on the device.
class Overflow {
 public:
  Overflow(gpu::Device& device, const ImagingPlan& plan, const SampleSet& samples,
           const OverflowingRuns& runs, const RunContext& context);

  void reload();
  /// The device degrids every sample, so a residual takes a download of its prediction.
  void select(const Values& values);
  /// Uses the CPU alone, so it may run beside the device's commands.
  void grid(IndexRange planes, const RunContext& context);
  /// Adds a plane of the last grid(), all of which lies within `footprint`.
  void add_to(const gpu::DeviceGrid& grid, int plane, int slot, const CellBox& footprint);

 private:
  /// A run's place in the input, and in the copy.
  struct CopiedRun {
    ChannelRun source;
    std::size_t chunk;
    std::size_t first;
  };

  void copy_rows(const OverflowingRuns& runs);
  void copy_weights();

  gpu::Device& device_;
  const SampleSet& samples_;
  std::vector<CopiedRun> runs_;
  SampleSet copy_;  ///< The rows that overflow, with all their other samples dropped.
  float share_of_weight_ = 0;
  std::unique_ptr<Gridder> gridder_;
  std::unique_ptr<Grid> grid_;
  gpu::Buffer band_;
};

}  // namespace uvsplat::compute
