#include <bit>
#include <future>
#include <numeric>

#include "compute/gridders/compute_gridder.hpp"
#include "compute/gridders/overflow.hpp"
#include "compute/gridders/subgrids.hpp"
#include "spirv/gridders.hpp"

namespace uvsplat {
namespace {

using namespace compute;
using glsl::subgrid_pixels;

/// A bin is a sub-grid wide and a pixel high.
constexpr std::uint32_t bin_mask = ~std::uint32_t{subgrid_pixels - 1};
/// Bounds a workgroup's time, and its loop, which Mesa 22 ends after 65,535 turns.
constexpr int bin_samples_per_round = 8192;

int strip_of(const ChannelRun& run) {
  return canvas_x(run.address) / subgrid_pixels;
}

/// A counting sort by strip, which leaves runs that were sorted by pixel in the order of their
/// bins.
void sort_by_bin(std::span<ChannelRun> runs) {
  const std::vector<ChannelRun> by_pixel(runs.begin(), runs.end());
  std::vector<std::size_t> places(tile_pixels / subgrid_pixels + 1);
  for (const ChannelRun& run : by_pixel) ++places[strip_of(run) + 1];
  std::partial_sum(places.begin(), places.end(), places.begin());
  for (const ChannelRun& run : by_pixel) runs[places[strip_of(run)]++] = run;
}

/// Where each bin's samples begin, for runs in the order of their bins.
class PrefixSums {
 public:
  explicit PrefixSums(const Runs& round) {
    for (const ChannelRun& run : round.runs) {
      strips = hull(strips, {strip_of(run), strip_of(run) + 1});
      rows = hull(rows, {canvas_y(run.address), canvas_y(run.address) + 1});
    }
    sums_.resize(strips.size() * rows.size() + 1);
    sums_.front() = round.first_sample;
    for (const ChannelRun& run : round.runs) {
      sums_[index(strip_of(run), canvas_y(run.address)) + 1] += run.count;
    }
    std::partial_sum(sums_.begin(), sums_.end(), sums_.begin());
  }

  /// Bins that lie outside `strips` and `rows` are empty.
  std::uint32_t at(int strip, int row) const {
    if (strip < strips.begin || strip >= strips.end) return 0;
    return sums_[index(strip, std::clamp(row, rows.begin, rows.end))];
  }

  IndexRange strips;
  IndexRange rows;

 private:
  int index(int strip, int row) const {
    return (strip - strips.begin) * rows.size() + row - rows.begin;
  }

  std::vector<std::uint32_t> sums_;
};

/// Adds the sub-grid at this strip and pixel row to a work list, as gather.comp reads it.
void list_subgrid(const PrefixSums& sums, int strip, int row, int kernel_pixels,
                  std::vector<std::uint32_t>& work) {
  work.push_back(2 * row << 16 | 2 * strip * subgrid_pixels);
  for (int back = 0; back < strips_in_reach(kernel_pixels); ++back) {
    for (int y = row - kernel_pixels + 1; y <= row + subgrid_pixels; ++y) {
      work.push_back(sums.at(strip - back, y));
    }
  }
}

std::uint32_t samples_of_busiest_row(const PrefixSums& sums, int strip, int row,
                                     int kernel_pixels) {
  std::uint32_t most = 0;
  for (int y = row; y < row + subgrid_pixels; ++y) {
    std::uint32_t samples = 0;
    for (int back = 0; back < strips_in_reach(kernel_pixels); ++back) {
      samples += sums.at(strip - back, y + 1) - sums.at(strip - back, y + 1 - kernel_pixels);
    }
    most = std::max(most, samples);
  }
  return most;
}

void add_launches(const Runs& round, const Launch& blank, int kernel_pixels,
                  std::vector<Launch>& launches) {
  const PrefixSums sums(round);
  std::array<Launch, 2> open{blank, blank};
  open[glsl::subdivided_subgrids].variant = glsl::subdivided_subgrids;
  const auto close = [&](Launch& launch) {
    if (launch.workgroups > 0) launches.push_back(launch);
    launch.workgroups = 0;
    launch.work.clear();
  };
  const int end_strip = sums.strips.end + strips_in_reach(kernel_pixels) - 1;
  for (int strip = sums.strips.begin; strip < end_strip; ++strip) {
    for (int row = sums.rows.begin; row < sums.rows.end + kernel_pixels - 1;
         row += subgrid_pixels) {
      const std::uint32_t samples = samples_of_busiest_row(sums, strip, row, kernel_pixels);
      if (samples == 0) continue;
      const bool crowded = samples > glsl::crowded_row;
      Launch& launch = open[crowded ? glsl::subdivided_subgrids : glsl::whole_subgrids];
      list_subgrid(sums, strip, row, kernel_pixels, launch.work);
      launch.workgroups += crowded ? glsl::team_size : 1;
      if (launch.workgroups >= max_launch_subgrids) close(launch);
    }
  }
  for (Launch& launch : open) close(launch);
}

/// Takes the runs off that fit their bins. A run that would take its bin past the cap stays.
Runs take_within_cap(Runs& slab, int cap) {
  std::uint32_t bin = ~0U;
  int samples = 0;
  return slab.take_if([&](const ChannelRun& run) {
    if (std::exchange(bin, run.address & bin_mask) != (run.address & bin_mask)) samples = 0;
    samples += run.count;
    return cap == 0 || samples <= cap;
  });
}

/// Has the CPU grid what overflows the bins, while the device grids the rest.
class CappedGridder final : public ComputeGridder {
 public:
  CappedGridder(gpu::Device& device, const ImagingPlan& plan, const SampleSet& samples,
                const Strategy& strategy, const OverflowingRuns& overflowing,
                const RunContext& context)
      : ComputeGridder(device, plan, samples, strategy, context),
        overflow_(device, plan, samples, overflowing, context) {}

  void reload() override {
    ComputeGridder::reload();
    overflow_.reload();
  }

  void select(const Values& values) override {
    ComputeGridder::select(values);
    overflow_.select(values);
  }

  void grid(IndexRange planes, Grid& grid, const RunContext& context) override {
    std::future<void> on_cpu =
        std::async(std::launch::async, [&] { overflow_.grid(planes, context); });
    ComputeGridder::grid(planes, grid, context);
    on_cpu.get();
    for (int plane = planes.begin; plane < planes.end; ++plane) {
      overflow_.add_to(dynamic_cast<gpu::DeviceGrid&>(grid), plane, plane - planes.begin,
                       footprint(plane));
    }
  }

 private:
  Overflow overflow_;
};

}  // namespace

std::unique_ptr<Gridder> make_gather_gridder(gpu::Device& device, const ImagingPlan& plan,
                                             const SampleSet& samples, const RunContext& context) {
  const raster::SpriteLayout layout = pixel_layout(plan, device.info());
  OverflowingRuns overflowing;
  const auto arrange = [&](std::span<ChannelRun> runs) {
    std::vector<Launch> launches;
    for (Runs slab : split_by_slab(runs)) {
      sort_by_bin(slab.runs);
      const Runs kept = take_within_cap(slab, plan.bin_cap);
      overflowing.add(slab.runs);
      for (const Runs& round : deal_rounds(kept, bin_mask, bin_samples_per_round, samples_in)) {
        add_launches(round, launch_for(round, layout, plan.planes.touched), layout.kernel_pixels,
                     launches);
      }
    }
    return launches;
  };
  Strategy strategy{layout, embedded::gridders_gather_comp, glsl::team_size * glsl::team_size,
                    arrange};
  // Only the host's sort can hand what overflows to the CPU.
  if (plan.bin_cap == 0) {
    strategy.ordering.pixel_order = glsl::pixels_by_strips;
    strategy.ordering.side_bits = std::countr_zero(unsigned{subgrid_pixels});
    strategy.ordering.round_samples = bin_samples_per_round;
    strategy.list = [&](const raster::SortedPage& page, WorkLists& lists) {
      return list_subgrids(device, page, layout.kernel_pixels, plan.planes.touched, lists);
    };
    return std::make_unique<ComputeGridder>(device, plan, samples, strategy, context);
  }
  return std::make_unique<CappedGridder>(device, plan, samples, strategy, overflowing, context);
}

double gather_cost(const gpu::DeviceInfo& device, const ImagingPlan& plan) {
  const raster::SpriteLayout layout = pixel_layout(plan, device);
  const double teams = 2 * layout.kernel_pixels * strips_in_reach(layout.kernel_pixels);
  const double team_ns = (device.software ? 1.1 : 0.01) * (6 + layout.planes_per_pass);
  const double short_runs = 1 + 0.6 / (1 + raster::samples_per_pixel(plan));
  return sample_passes(plan, layout) * teams * team_ns * short_runs;
}

double gather_bytes(const gpu::DeviceInfo& device, const ImagingPlan& plan) {
  const int kernel_pixels = pixel_layout(plan, device).kernel_pixels;
  const int strips = strips_in_reach(kernel_pixels);
  const double subgrids =
      std::min(static_cast<double>(plan.extent.count) * strips * strips,
               plan.span_u() * plan.span_v() * plan.planes.slabs / std::pow(glsl::team_size, 2));
  return compute_gridder_bytes(device, plan) +
         subgrids * sizeof(std::uint32_t) * (1 + strips * (subgrid_pixels + kernel_pixels));
}

}  // namespace uvsplat
