#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "compute/gridders/work_lists.hpp"
#include "engine/raster/sorting/sorted_page.hpp"

namespace uvsplat::compute {

/// One dispatch of a strategy's shader on part of a batch.
struct Launch {
  int round = 0;      ///< The canvas is flushed between rounds.
  IndexRange planes;  ///< It adds to no others.
  CellBox cells;      ///< Nor to any other cells.
  IndexRange samples;
  int variant = 0;
  std::size_t workgroups = 0;
  std::vector<std::uint32_t> work;  ///< Until it is uploaded, if the host has made it.
  ListPlace listed;
  std::size_t batch = 0;  ///< Of its page's, if the device has sorted them.
};

/// A launch that covers a group, with its workgroups and work yet to be set.
Launch launch_for(const raster::SampleGroup& group, int touched_planes);

/// Has the device list a page's stretches as list_stretches() does. Each launch has up to
/// `max_shares` of one group, and their number as its `workgroups`.
std::vector<Launch> list_shares(const raster::SortedPage& page, const glsl::WalkRules& rules,
                                std::size_t max_shares, int touched_planes, WorkLists& lists);

/// For a gridder that adds single samples to the canvas, in this sequence.
raster::Ordering scatter_ordering(int additions, int sequence);

/// Runs of one slab that follow one another in a batch, as their samples then do on the device.
struct Runs {
  std::span<ChannelRun> runs;
  int first_sample = 0;
  int round = 0;

  int slab() const { return runs.front().slab(); }
  int count() const;
  /// Takes the first runs off, and returns them.
  Runs take(std::size_t size);
  /// Moves the runs that `goes_first` picks to the front, in their order, and takes them off.
  Runs take_if(const std::function<bool(const ChannelRun&)>& goes_first);
};

std::vector<Runs> split_by_slab(std::span<ChannelRun> runs);

/// A float sum loses digits as it grows, so crowded places are dealt into rounds. The runs are
/// sorted by the address bits in `place_mask`, and a round takes from each place runs that weigh up
/// to `limit`, or a single run. The order is kept within a round.
std::vector<Runs> deal_rounds(Runs slab, std::uint32_t place_mask, int limit,
                              int (*weight)(const ChannelRun&));
inline int samples_in(const ChannelRun& run) {
  return run.count;
}

/// The run's first pixel on its batch's canvas.
inline int canvas_x(std::uint32_t address) {
  return static_cast<int>(address % tile_pixels);
}
inline int canvas_y(std::uint32_t address) {
  return static_cast<int>(address / tile_pixels % tile_pixels);
}

/// A launch that covers these runs, with its workgroups and work yet to be set.
Launch launch_for(const Runs& runs, const raster::SpriteLayout& layout, int touched_planes);

/// Samples that follow one another and share a pixel.
struct Stretch {
  std::uint32_t address;
  std::uint32_t first;
  std::uint32_t end;
};

/// Joins runs into stretches of up to `max_samples`, which is at least a run's most.
std::vector<Stretch> join_runs(const Runs& runs, int max_samples);

/// A work list of stretches in groups: each group's offset, the last one's end, and the stretches.
/// `starts` has the index of each group's first stretch.
std::vector<std::uint32_t> list_stretches(std::span<const Stretch> stretches,
                                          std::span<const std::size_t> starts);

}  // namespace uvsplat::compute
