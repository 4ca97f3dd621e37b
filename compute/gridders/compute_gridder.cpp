#include "compute/gridders/compute_gridder.hpp"

#include <algorithm>
#include <array>

#include "engine/core/parallel.hpp"
#include "spirv/gridders.hpp"

namespace uvsplat {
namespace compute {
namespace {

/// About 100 ms of the slowest strategy on a slow GPU.
constexpr int samples_per_submission = 1 << 18;

}  // namespace

ComputeGridder::ComputeGridder(gpu::Device& device, const ImagingPlan& plan,
                               const SampleSet& samples, const Strategy& strategy,
                               const RunContext& context)
    : CanvasGridder(device, plan, std::array{&samples}, strategy.layout, gpu::TextureKind::layers),
      shader_(strategy.shader),
      workgroup_size_(strategy.workgroup_size),
      lists_(device) {
  if (strategy.list && samples_.suit_device()) {
    sort_on_device(strategy, context);
  } else {
    sort_on_host(strategy, context);
  }
  for (std::vector<Launch>& batch : launches_) std::ranges::stable_sort(batch, {}, &Launch::round);
}

void ComputeGridder::free_scratch() {
  CanvasGridder::free_scratch();
  sums_ = {};
}

void ComputeGridder::sort_on_host(const Strategy& strategy, const RunContext& context) {
  const auto arrange = [&](std::span<raster::Batch> batches, std::span<ChannelRun> runs) {
    launches_.resize(batches.size());
    parallel_for(batches.size(), [&](std::size_t i) {
      context.check_stop();
      const std::span own = batches[i].runs;
      launches_[i] = strategy.arrange(runs.subspan(own.data() - runs.data(), own.size()));
    });
  };
  samples_.sort_on_host(arrange, context);
  std::vector<std::vector<std::uint32_t>> words;
  for (std::vector<Launch>& batch : launches_) {
    for (Launch& launch : batch) {
      const std::vector<std::uint32_t> work = std::move(launch.work);
      launch.listed = lists_.reserve(work.size());
      words.resize(launch.listed.buffer + 1);
      words.back().resize(launch.listed.first);
      words.back().insert(words.back().end(), work.begin(), work.end());
    }
  }
  lists_.allocate();
  for (std::size_t i = 0; i < words.size(); ++i) lists_.buffer(i).write<std::uint32_t>(words[i]);
}

void ComputeGridder::sort_on_device(const Strategy& strategy, const RunContext& context) {
  const auto list = [&](const raster::SortedPage& page) {
    const std::size_t first = launches_.size();
    launches_.resize(first + page.batches.size());
    for (const Launch& launch : strategy.list(page, lists_))
      launches_[first + launch.batch].push_back(launch);
  };
  samples_.sort_on_device(strategy.ordering, list, context);
}

void ComputeGridder::spread(std::size_t batch, IndexRange planes, const Flush& flush) {
  if (!sums_) {
    sums_ = gpu::Buffer(device_, raster::canvas_plane_bytes * layout_.planes_per_pass);
    commands_.fill(sums_.whole());
  }
  Spread round{.resolver = embedded::gridders_resolve_comp, .canvas = sums_.whole()};
  for (const Launch& launch : launches_[batch]) {
    if (overlap(launch.planes, planes).empty()) continue;
    if (launch.round != round.round && !round.cells.empty()) {
      flush(round);
      round.cells = {};
    }
    dispatch(batch, launch, planes);
    round.round = launch.round;
    round.cells = hull(round.cells, launch.cells);
  }
  if (!round.cells.empty()) flush(round);
}

void ComputeGridder::dispatch(std::size_t batch, const Launch& launch, IndexRange planes) {
  gpu::Shader shader = tables_.shader(shader_);
  shader.constants.insert(shader.constants.end(), {planes.size(), launch.variant, workgroup_size_});
  const raster::DeviceSamples::View view = samples_.view(batch);
  const IndexRange own = overlap(launch.planes, planes);
  commands_.dispatch(shader,
                     {view.records, tables_.kernel(), tables_.planes(), view.addresses,
                      lists_.range(launch.listed), sums_.whole()},
                     glsl::SplatParameters{planes.begin, launch.samples.begin, launch.samples.end,
                                           own.begin - planes.begin, own.end - planes.begin},
                     {launch.workgroups});
  unsubmitted_samples_ += launch.samples.size();
  if (unsubmitted_samples_ < samples_per_submission && piece_samples_ == 0) return;
  unsubmitted_samples_ = 0;
  commands_.submit();
}

raster::SpriteLayout pixel_layout(const ImagingPlan& plan, const gpu::DeviceInfo& device,
                                  int max_planes) {
  return {plan, device, 1, max_planes};
}

double sample_passes(const ImagingPlan& plan, const raster::SpriteLayout& layout) {
  return static_cast<double>(plan.extent.count) *
         plan.planes.passes_per_sample(layout.planes_per_pass);
}

}  // namespace compute

std::string team_obstacle(const gpu::DeviceInfo& device) {
  if (!device.obstacle.empty()) return device.obstacle;
  if (!device.compute_shuffles) return "its compute shaders lack subgroup shuffles";
  if (device.subgroup_size < glsl::team_size) return "its subgroups have fewer than 8 invocations";
  return {};
}

double compute_gridder_bytes(const gpu::DeviceInfo& device, const ImagingPlan& plan) {
  constexpr double sample_bytes = 52;
  const double plane_bytes =
      sizeof(Complex) * plan.span_u() * plan.span_v() + 3 * raster::canvas_plane_bytes;
  return sample_bytes * static_cast<double>(plan.extent.count) +
         raster::sorting_bytes(device, plan) +
         compute::pixel_layout(plan, device).planes_per_pass * plane_bytes;
}

}  // namespace uvsplat
