#include <bit>
#include <map>

#include "compute/gridders/compute_gridder.hpp"
#include "spirv/gridders.hpp"

namespace uvsplat {
namespace {

using namespace compute;

/// A stretch is summed in registers, and a round adds so many stretches of a pixel to a tile.
constexpr int max_stretch_samples = 64;
constexpr int stretches_per_round = 32;
constexpr int small_tile = 4;
constexpr int large_tile = 8;
constexpr std::size_t max_launch_workgroups = 1 << 12;

int planes_that_fit(int tile, const ImagingPlan& plan, const gpu::DeviceInfo& device) {
  const std::size_t side = 2 * (tile + plan.kernel.support / 2);
  return static_cast<int>(device.limits.shared_memory_bytes / (side * side * sizeof(Complex)));
}

raster::SpriteLayout binned_layout(const ImagingPlan& plan, const gpu::DeviceInfo& device) {
  return pixel_layout(plan, device, planes_that_fit(small_tile, plan, device));
}

class Tiling {
 public:
  Tiling(const ImagingPlan& plan, const gpu::DeviceInfo& device)
      : layout_(binned_layout(plan, device)),
        touched_(plan.planes.touched),
        tile_(planes_that_fit(large_tile, plan, device) < layout_.planes_per_pass ? small_tile
                                                                                  : large_tile) {
    // Mesa 22 ends an invocation's loops after 65,535 turns in all.
    const int blocks = static_cast<int>(gpu::groups_for(layout_.kernel_pixels, 4));
    max_steps_ = 1024 / (blocks * blocks);
  }

  std::vector<Launch> operator()(std::span<ChannelRun> runs) const {
    // A tile takes all the slabs of a pass before it is merged.
    std::map<std::pair<int, int>, Pass> passes;
    const int slots = layout_.planes_per_pass;
    for (const Runs& slab : split_by_slab(runs)) {
      for (const Runs& round :
           deal_rounds(slab, ~0U, stretches_per_round * max_stretch_samples, samples_in)) {
        const Launch launch = launch_for(round, layout_, touched_);
        const std::vector<Stretch> stretches = join_runs(round, max_stretch_samples);
        for (int i = launch.planes.begin / slots; i * slots < launch.planes.end; ++i) {
          Pass& pass = passes[{round.round, i * slots}];
          pass.cells = hull(pass.cells, launch.cells);
          pass.stretches.insert(pass.stretches.end(), stretches.begin(), stretches.end());
        }
      }
    }
    std::vector<Launch> launches;
    for (const auto& [key, pass] : passes) {
      const auto [round, plane] = key;
      add_launches({.round = round, .planes = {plane, plane + slots}, .cells = pass.cells},
                   by_tile(pass.stretches), launches);
    }
    return launches;
  }

  raster::Ordering ordering() const {
    raster::Ordering wanted;
    wanted.pixel_order = glsl::pixels_by_squares;
    wanted.side_bits = std::countr_zero(static_cast<unsigned>(tile_));
    wanted.round_samples = stretches_per_round * max_stretch_samples;
    const auto within_tile = static_cast<std::uint32_t>((tile_ - 1) * (tile_pixels + 1));
    wanted.rules = {max_stretch_samples, ~within_tile, glsl::team_size, max_steps_};
    return wanted;
  }

  /// Here a tile is merged after each slab.
  std::vector<Launch> operator()(const raster::SortedPage& page, WorkLists& lists) const {
    std::vector<Launch> launches =
        list_shares(page, ordering().rules, max_launch_workgroups, touched_, lists);
    for (Launch& launch : launches) launch.variant = tile_;
    return launches;
  }

 private:
  struct Pass {
    CellBox cells;
    std::vector<Stretch> stretches;
  };

  int tile_of(const Stretch& stretch) const {
    return canvas_y(stretch.address) / tile_ * tile_pixels + canvas_x(stretch.address) / tile_;
  }

  /// By tile, and within a tile column by column.
  std::vector<Stretch> by_tile(const std::vector<Stretch>& stretches) const {
    std::vector<std::uint64_t> keys;
    keys.reserve(stretches.size());
    for (const Stretch& stretch : stretches) {
      const std::uint64_t place =
          (tile_of(stretch) * tile_ + canvas_x(stretch.address) % tile_) * tile_ +
          canvas_y(stretch.address) % tile_;
      keys.push_back(place << 32 | keys.size());
    }
    std::ranges::sort(keys);
    std::vector<Stretch> sorted;
    sorted.reserve(keys.size());
    for (const std::uint64_t key : keys) sorted.push_back(stretches[key & 0xffffffff]);
    return sorted;
  }

  /// A crowded tile is shared among several workgroups, each with a copy of its own.
  void add_launches(Launch launch, std::span<const Stretch> stretches,
                    std::vector<Launch>& launches) const {
    launch.variant = tile_;
    while (!stretches.empty()) {
      std::vector<std::size_t> starts;
      std::size_t end = 0;
      int samples = 0;
      for (int steps = 0; end < stretches.size(); ++end) {
        if (end == 0 || steps >= max_steps_ ||
            tile_of(stretches[end]) != tile_of(stretches[end - 1])) {
          if (starts.size() == max_launch_workgroups) break;
          starts.push_back(end);
          steps = 0;
        }
        const int count = static_cast<int>(stretches[end].end - stretches[end].first);
        steps += static_cast<int>(gpu::groups_for(count, glsl::team_size));
        samples += count;
      }
      launch.samples = {0, samples};
      launch.workgroups = starts.size();
      launches.push_back(launch);
      launches.back().work = list_stretches(stretches.first(end), starts);
      stretches = stretches.subspan(end);
    }
  }

  raster::SpriteLayout layout_;
  int touched_;
  int tile_;  ///< Its side, in pixels.
  int max_steps_ = 0;
};

}  // namespace

std::unique_ptr<Gridder> make_binned_gridder(gpu::Device& device, const ImagingPlan& plan,
                                             const SampleSet& samples, const RunContext& context) {
  const Tiling tiling(plan, device.info());
  // A GPU needs many invocations for each tile to keep busy. A lone team needs no shared atomics.
  const Strategy strategy{binned_layout(plan, device.info()),
                          device.limits().float_atomics ? embedded::gridders_binned_add_comp
                                                        : embedded::gridders_binned_swap_comp,
                          runs_serially(device) ? glsl::team_size : 128,
                          tiling,
                          tiling.ordering(),
                          tiling};
  return std::make_unique<ComputeGridder>(device, plan, samples, strategy, context);
}

double binned_cost(const gpu::DeviceInfo& device, const ImagingPlan& plan) {
  const raster::SpriteLayout layout = binned_layout(plan, device);
  const double rows = 2 * layout.kernel_pixels;
  const auto blocks = static_cast<double>(gpu::groups_for(layout.kernel_pixels, 4));
  const double short_runs = 1 + 5 / (1 + raster::samples_per_pixel(plan) / 2);
  const double block_ns = (device.software ? 1 : 0.01) * (16 + rows * layout.planes_per_pass);
  return sample_passes(plan, layout) * blocks * block_ns * short_runs;
}

}  // namespace uvsplat
