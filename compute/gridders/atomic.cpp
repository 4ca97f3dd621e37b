#include "compute/gridders/compute_gridder.hpp"
#include "spirv/gridders.hpp"

namespace uvsplat {
namespace {

using namespace compute;

constexpr int scatter_workgroup = 128;
/// Keeps a dispatch within the workgroups that every device allows, for the widest kernel.
constexpr std::size_t max_launch_samples = 1 << 18;
/// A pixel that would take more rounds than this has its samples summed in groups of as many.
constexpr int max_single_rounds = glsl::crowded_set;
constexpr std::uint32_t whole_address = ~0U;

class Scatter {
 public:
  Scatter(const ImagingPlan& plan, const raster::SpriteLayout& layout)
      : layout_(layout),
        support_(plan.kernel.support),
        touched_(plan.planes.touched),
        additions_(max_additions(plan.epsilon)) {}

  std::vector<Launch> operator()(std::span<ChannelRun> runs) const {
    std::vector<Launch> launches;
    for (Runs slab : split_by_slab(runs)) {
      const int crowd = additions_ * max_single_rounds;
      for (const std::uint32_t address : pixels_with_more_than(crowd, slab)) {
        const Runs pixel = slab.take_if([&](const auto& run) { return run.address == address; });
        for (const Runs& round : deal_rounds(pixel, whole_address, crowd, samples_in)) {
          add_launches(launch_for(round, layout_, touched_), max_single_rounds, launches);
        }
      }
      for (const Runs& round : deal_rounds(slab, whole_address, additions_, samples_in)) {
        // In the order of their pixels, neighbouring invocations would fight over the same cells.
        std::ranges::sort(round.runs, {}, [](const ChannelRun& run) {
          return std::uint64_t{run.chunk} << 32 | run.first;
        });
        add_launches(launch_for(round, layout_, touched_), 1, launches);
      }
    }
    return launches;
  }

  /// In the order of the input, for the same reason.
  raster::Ordering ordering() const {
    return scatter_ordering(additions_, glsl::sequence_of_input);
  }

  std::vector<Launch> operator()(const raster::SortedPage& page, WorkLists& lists) const {
    const ListPlace nothing = lists.reserve(0);
    lists.allocate();
    std::vector<Launch> launches;
    for (const raster::SampleGroup& group : page.groups) {
      Launch launch = launch_for(group, touched_);
      launch.listed = nothing;
      add_launches(launch, group.kind == glsl::crowded_kind ? glsl::crowded_set : 1, launches);
    }
    return launches;
  }

 private:
  static std::vector<std::uint32_t> pixels_with_more_than(int samples, const Runs& slab) {
    std::vector<std::uint32_t> addresses;
    for (const Stretch& pixel : join_runs(slab, slab.count())) {
      if (static_cast<int>(pixel.end - pixel.first) > samples) addresses.push_back(pixel.address);
    }
    return addresses;
  }

  void add_launches(Launch launch, int samples_each, std::vector<Launch>& launches) const {
    launch.variant = samples_each;
    const int columns = samples_each == 1 ? support_ : 2 * layout_.kernel_pixels;
    const IndexRange all = launch.samples;
    for (int first = all.begin; first < all.end; first += max_launch_samples) {
      launch.samples = {first, std::min<int>(first + max_launch_samples, all.end)};
      const std::size_t groups = gpu::groups_for(launch.samples.size(), samples_each);
      launch.workgroups = gpu::groups_for(groups * columns, scatter_workgroup);
      launches.push_back(launch);
    }
  }

  raster::SpriteLayout layout_;
  int support_;
  int touched_;
  int additions_;
};

}  // namespace

std::unique_ptr<Gridder> make_atomic_gridder(gpu::Device& device, const ImagingPlan& plan,
                                             const SampleSet& samples, const RunContext& context) {
  const raster::SpriteLayout layout = pixel_layout(plan, device.info());
  const Scatter scatter(plan, layout);
  const Strategy strategy{layout,
                          device.limits().float_atomics ? embedded::gridders_atomic_add_comp
                                                        : embedded::gridders_atomic_swap_comp,
                          scatter_workgroup,
                          scatter,
                          scatter.ordering(),
                          scatter};
  return std::make_unique<ComputeGridder>(device, plan, samples, strategy, context);
}

std::string atomic_obstacle(const gpu::DeviceInfo& device) {
  return device.obstacle;
}

double atomic_cost(const gpu::DeviceInfo& device, const ImagingPlan& plan) {
  const double cells = plan.kernel.support * plan.kernel.support * plan.planes.touched;
  const double cell_ns = (device.software ? 4 : 0.04) * (device.limits.float_atomics ? 1 : 2);
  return static_cast<double>(plan.extent.count) * cells * cell_ns;
}

}  // namespace uvsplat
