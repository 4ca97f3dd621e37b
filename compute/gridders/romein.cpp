#include "compute/gridders/compute_gridder.hpp"
#include "spirv/gridders.hpp"

namespace uvsplat {
namespace {

using namespace compute;

constexpr std::size_t max_launch_pieces = 1 << 13;

bool is_small(const raster::SpriteLayout& layout) {
  return 2 * layout.kernel_pixels <= glsl::team_size;
}

/// The teams of a workgroup wait for each other, so it is about one subgroup.
int workgroup_size_for(const raster::SpriteLayout& layout, const gpu::Device& device) {
  if (!is_small(layout)) return 128;
  if (runs_serially(device)) return glsl::team_size;
  return std::clamp(static_cast<int>(device.info().subgroup_size), 32, 128);
}

class Tracks {
 public:
  Tracks(const ImagingPlan& plan, const raster::SpriteLayout& layout, const SampleSet& samples,
         int workgroup_size)
      : samples_(samples),
        layout_(layout),
        touched_(plan.planes.touched),
        additions_(max_additions(plan.epsilon)),
        piece_samples_(std::clamp(additions_, max_run_samples, 256)),
        workgroup_size_(workgroup_size) {}

  std::vector<Launch> operator()(std::span<ChannelRun> runs) const {
    std::vector<Launch> launches;
    for (const Runs& slab : split_by_slab(runs)) {
      // A run adds to each cell once at most.
      for (const Runs& round :
           deal_rounds(slab, ~0U, additions_, [](const ChannelRun&) { return 1; })) {
        order_along_tracks(round.runs);
        add_launches(round, launches);
      }
    }
    return launches;
  }

  raster::Ordering ordering() const {
    raster::Ordering wanted = scatter_ordering(additions_, glsl::sequence_of_tracks);
    wanted.rules = {piece_samples_, 0, 1, piece_samples_};
    return wanted;
  }

  std::vector<Launch> operator()(const raster::SortedPage& page, WorkLists& lists) const {
    std::vector<Launch> launches =
        list_shares(page, ordering().rules, max_launch_pieces, touched_, lists);
    for (Launch& launch : launches) shape(launch, launch.workgroups);
    return launches;
  }

 private:
  void shape(Launch& launch, std::size_t pieces) const {
    launch.variant = is_small(layout_) ? glsl::romein_small : glsl::romein_large;
    const int places =
        is_small(layout_) ? glsl::team_size : layout_.kernel_pixels * layout_.kernel_pixels;
    const std::size_t per_piece = gpu::groups_for(places, glsl::team_size) * glsl::team_size;
    launch.workgroups = gpu::groups_for(pieces, workgroup_size_ / per_piece);
  }

  /// By baseline and time. The channels go up and down in turn, so that the track never jumps.
  void order_along_tracks(std::span<ChannelRun> runs) const {
    struct Step {
      std::uint64_t baseline;
      double time_s;
      std::uint64_t sample;
      std::uint32_t row;
      ChannelRun run;
    };
    std::vector<Step> steps;
    steps.reserve(runs.size());
    for (const ChannelRun& run : runs) {
      const SampleChunk& chunk = samples_[run.chunk];
      const std::uint32_t row = run.first / static_cast<std::uint32_t>(chunk.channels());
      const auto baseline = static_cast<std::uint64_t>(chunk.antenna1[row]) << 32 |
                            static_cast<std::uint32_t>(chunk.antenna2[row]);
      steps.push_back(
          {baseline, chunk.time_s[row], std::uint64_t{run.chunk} << 32 | run.first, row, run});
    }
    std::ranges::sort(steps, {}, [](const Step& step) {
      return std::tuple(step.baseline, step.time_s, step.sample);
    });
    bool downwards = false;
    for (std::size_t first = 0, end = 0; first < steps.size(); first = end) {
      while (end < steps.size() && steps[end].row == steps[first].row &&
             steps[end].run.chunk == steps[first].run.chunk) {
        ++end;
      }
      for (std::size_t i = first; i < end; ++i) {
        runs[i] = steps[downwards ? first + end - 1 - i : i].run;
      }
      downwards = !downwards;
    }
  }

  /// Tracks are cut into pieces, which keeps a GPU busy and the sums in registers short.
  void add_launches(const Runs& round, std::vector<Launch>& launches) const {
    Launch launch = launch_for(round, layout_, touched_);
    const std::vector<Stretch> all = join_runs(round, piece_samples_);
    for (std::span<const Stretch> rest = all; !rest.empty();) {
      std::vector<std::size_t> starts{0};
      std::size_t end = 0;
      for (; end < rest.size(); ++end) {
        if (static_cast<int>(rest[end].end - rest[starts.back()].first) <= piece_samples_) continue;
        if (starts.size() == max_launch_pieces) break;
        starts.push_back(end);
      }
      launch.samples = {static_cast<int>(rest.front().first), static_cast<int>(rest[end - 1].end)};
      shape(launch, starts.size());
      launches.push_back(launch);
      launches.back().work = list_stretches(rest.first(end), starts);
      rest = rest.subspan(end);
    }
  }

  const SampleSet& samples_;
  raster::SpriteLayout layout_;
  int touched_;
  int additions_;
  int piece_samples_;
  int workgroup_size_;
};

}  // namespace

std::unique_ptr<Gridder> make_romein_gridder(gpu::Device& device, const ImagingPlan& plan,
                                             const SampleSet& samples, const RunContext& context) {
  const raster::SpriteLayout layout = pixel_layout(plan, device.info());
  const int workgroup_size = workgroup_size_for(layout, device);
  const Tracks tracks(plan, layout, samples, workgroup_size);
  const Strategy strategy{layout,
                          device.limits().float_atomics ? embedded::gridders_romein_add_comp
                                                        : embedded::gridders_romein_swap_comp,
                          workgroup_size,
                          tracks,
                          tracks.ordering(),
                          tracks};
  return std::make_unique<ComputeGridder>(device, plan, samples, strategy, context);
}

double romein_cost(const gpu::DeviceInfo& device, const ImagingPlan& plan) {
  const raster::SpriteLayout layout = pixel_layout(plan, device);
  const double pixels = layout.kernel_pixels * layout.kernel_pixels;
  const double summing = is_small(layout) ? 20 : 4 * pixels;
  const double adding = 2.0 * plan.kernel.support * layout.planes_per_pass;
  const double short_runs = 1 + 2.5 / (1 + raster::samples_per_pixel(plan) / 4);
  return sample_passes(plan, layout) * (device.software ? 1.2 : 0.01) * (summing + adding) *
         short_runs;
}

}  // namespace uvsplat
