#pragma once

#include "compute/gridders/gridders.hpp"
#include "compute/gridders/launch.hpp"
#include "engine/raster/canvas_gridder.hpp"
#include "shaders/gridders/gridders.h"

namespace uvsplat::compute {

/// All that is particular to one way of gridding in a compute shader.
struct Strategy {
  raster::SpriteLayout layout;
  std::string_view shader;  ///< It includes launch.glsl.
  int workgroup_size = 0;
  /// Given a batch's runs, sorted by slab and pixel, it reorders them within each
  /// slab and plans the launches. It is called on several threads.
  std::function<std::vector<Launch>(std::span<ChannelRun>)> arrange;
  /// In place of that, where the device sorts: the order to ask of it, and what has it write a
  /// page's work lists and plans the launches. Without `list`, the host always sorts.
  raster::Ordering ordering;
  std::function<std::vector<Launch>(const raster::SortedPage&, WorkLists&)> list;
};

/// Runs a strategy's launches on a canvas in a buffer.
class ComputeGridder : public raster::CanvasGridder {
 public:
  ComputeGridder(gpu::Device& device, const ImagingPlan& plan, const SampleSet& samples,
                 const Strategy& strategy, const RunContext& context);

  void free_scratch() override;

 private:
  void sort_on_host(const Strategy& strategy, const RunContext& context);
  void sort_on_device(const Strategy& strategy, const RunContext& context);
  void spread(std::size_t batch, IndexRange planes, const Flush& flush) override;
  void dispatch(std::size_t batch, const Launch& launch, IndexRange planes);

  std::string_view shader_;
  int workgroup_size_;
  std::vector<std::vector<Launch>> launches_;  ///< For each batch, by round.
  WorkLists lists_;
  gpu::Buffer sums_;
  int unsubmitted_samples_ = 0;
};

/// The layout with bins of one pixel.
raster::SpriteLayout pixel_layout(const ImagingPlan& plan, const gpu::DeviceInfo& device,
                                  int max_planes = glsl::max_planes_per_pass);

/// How many times samples are gridded in one adjoint, over all passes.
double sample_passes(const ImagingPlan& plan, const raster::SpriteLayout& layout);

/// Whether to shape workgroups for a processor that runs each on one core, one subgroup at a time.
/// The strict profile stands for a GPU.
inline bool runs_serially(const gpu::Device& device) {
  return device.info().software && !device.strict();
}

}  // namespace uvsplat::compute
