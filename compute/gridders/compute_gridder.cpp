#include "compute/gridders/compute_gridder.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "engine/core/parallel.hpp"
#include "spirv/gridders.hpp"

namespace uvsplat {
namespace compute {
namespace {

constexpr std::size_t page_words = std::size_t{16} << 20;
constexpr std::size_t aligned_words = gpu::binding_alignment / sizeof(std::uint32_t);
/// About 100 ms of the slowest strategy on a slow GPU.
constexpr int samples_per_submission = 1 << 18;

}  // namespace

ComputeGridder::ComputeGridder(gpu::Device& device, const ImagingPlan& plan,
                               const SampleSet& samples, const Strategy& strategy,
                               const RunContext& context)
    : CanvasGridder(device, plan, std::array{&samples}, strategy.layout, gpu::TextureKind::layers,
                    context),
      shader_(strategy.shader),
      workgroup_size_(strategy.workgroup_size),
      launches_(samples_.batches().size()) {
  parallel_for(launches_.size(), [&](std::size_t batch) {
    context.check_stop();
    std::multimap<int, Launch> by_round;
    for (Launch& launch : strategy.arrange(samples_.take_runs(batch))) {
      const int round = launch.round;
      by_round.emplace(round, std::move(launch));
    }
    for (auto& [round, launch] : by_round) launches_[batch].push_back({std::move(launch)});
  });
  samples_.upload();
  upload_work(device);
}

void ComputeGridder::free_scratch() {
  CanvasGridder::free_scratch();
  sums_ = {};
}

void ComputeGridder::upload_work(gpu::Device& device) {
  std::vector<std::uint32_t> words;
  std::vector<Listed*> in_page;
  const auto close_page = [&] {
    if (in_page.empty()) return;
    work_pages_.push_back(gpu::upload<std::uint32_t>(device, words));
    for (Listed* listed : in_page) listed->work.buffer = work_pages_.back().whole().buffer;
    words.clear();
    in_page.clear();
  };
  for (std::vector<Listed>& batch : launches_) {
    for (Listed& listed : batch) {
      const std::vector<std::uint32_t> work = std::move(listed.launch.work);
      // A binding cannot be empty, even for a strategy that needs no list.
      const std::size_t size = (work.size() / aligned_words + 1) * aligned_words;
      const std::size_t first = words.size();
      listed.work = {.offset = first * sizeof(words[0]), .bytes = size * sizeof(words[0])};
      words.insert(words.end(), work.begin(), work.end());
      words.resize(first + size);
      in_page.push_back(&listed);
      if (words.size() > page_words) close_page();
    }
  }
  close_page();
}

void ComputeGridder::spread(std::size_t batch, IndexRange planes, const Flush& flush) {
  if (!sums_) {
    sums_ = gpu::Buffer(device_, raster::canvas_plane_bytes * layout_.planes_per_pass);
    commands_.fill(sums_.whole());
  }
  Spread round{.resolver = embedded::gridders_resolve_comp, .canvas = sums_.whole()};
  for (const Listed& listed : launches_[batch]) {
    const Launch& launch = listed.launch;
    if (overlap(launch.planes, planes).empty()) continue;
    if (launch.round != round.round && !round.cells.empty()) {
      flush(round);
      round.cells = {};
    }
    dispatch(batch, listed, planes);
    round.round = launch.round;
    round.cells = hull(round.cells, launch.cells);
  }
  if (!round.cells.empty()) flush(round);
}

void ComputeGridder::dispatch(std::size_t batch, const Listed& listed, IndexRange planes) {
  const Launch& launch = listed.launch;
  gpu::Shader shader = tables_.shader(shader_);
  shader.constants.insert(shader.constants.end(), {planes.size(), launch.variant, workgroup_size_});
  const raster::DeviceSamples::View view = samples_.view(batch);
  const IndexRange own = overlap(launch.planes, planes);
  commands_.dispatch(shader,
                     {view.records, tables_.kernel(), tables_.planes(), view.addresses, listed.work,
                      sums_.whole()},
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
         compute::pixel_layout(plan, device).planes_per_pass * plane_bytes;
}

}  // namespace uvsplat
