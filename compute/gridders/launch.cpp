#include "compute/gridders/launch.hpp"

#include <utility>

namespace uvsplat::compute {

int Runs::count() const {
  int samples = 0;
  for (const ChannelRun& run : runs) samples += run.count;
  return samples;
}

Runs Runs::take(std::size_t size) {
  const Runs taken{runs.first(size), first_sample, round};
  runs = runs.subspan(size);
  first_sample += taken.count();
  return taken;
}

Runs Runs::take_if(const std::function<bool(const ChannelRun&)>& goes_first) {
  std::vector<ChannelRun> others;
  std::size_t picked = 0;
  for (const ChannelRun run : runs) {
    if (goes_first(run)) {
      runs[picked++] = run;
    } else {
      others.push_back(run);
    }
  }
  std::ranges::copy(others, runs.subspan(picked).begin());
  return take(picked);
}

std::vector<Runs> split_by_slab(std::span<ChannelRun> runs) {
  std::vector<Runs> slabs;
  for (Runs rest{runs}; !rest.runs.empty();) {
    const auto end = std::ranges::upper_bound(rest.runs, rest.slab(), {}, &ChannelRun::slab);
    slabs.push_back(rest.take(end - rest.runs.begin()));
  }
  return slabs;
}

std::vector<Runs> deal_rounds(Runs slab, std::uint32_t place_mask, int limit,
                              int (*weight)(const ChannelRun&)) {
  std::vector<std::vector<ChannelRun>> dealt;
  std::size_t round = 0;
  int load = 0;
  for (std::size_t i = 0; i < slab.runs.size(); ++i) {
    const ChannelRun& run = slab.runs[i];
    const bool new_place = i == 0 || ((run.address ^ slab.runs[i - 1].address) & place_mask) != 0;
    if (new_place || load + weight(run) > limit) {
      round = new_place ? 0 : round + 1;
      load = 0;
    }
    load += weight(run);
    if (round == dealt.size()) dealt.emplace_back();
    dealt[round].push_back(run);
  }
  std::vector<Runs> rounds;
  for (const std::vector<ChannelRun>& runs : dealt) {
    std::ranges::copy(runs, slab.runs.begin());
    rounds.push_back(slab.take(runs.size()));
    ++slab.round;
  }
  return rounds;
}

Launch launch_for(const Runs& runs, const raster::SpriteLayout& layout, int touched_planes) {
  Launch launch{.round = runs.round,
                .planes = {runs.slab(), runs.slab() + touched_planes},
                .samples = {runs.first_sample, runs.first_sample + runs.count()}};
  const int side = 2 * layout.kernel_pixels;
  for (const ChannelRun& run : runs.runs) {
    const int u = layout.cell(run.y());
    const int v = layout.cell(run.x());
    launch.cells = hull(launch.cells, {{u, u + side}, {v, v + side}});
  }
  return launch;
}

std::vector<Stretch> join_runs(const Runs& runs, int max_samples) {
  std::vector<Stretch> stretches;
  std::uint32_t next = runs.first_sample;
  for (const ChannelRun& run : runs.runs) {
    const std::uint32_t first = std::exchange(next, next + run.count);
    if (stretches.empty() || stretches.back().address != run.address ||
        std::cmp_greater(next - stretches.back().first, max_samples)) {
      stretches.push_back({run.address, first});
    }
    stretches.back().end = next;
  }
  return stretches;
}

std::vector<std::uint32_t> list_stretches(std::span<const Stretch> stretches,
                                          std::span<const std::size_t> starts) {
  const std::size_t header = starts.size() + 1;
  std::vector<std::uint32_t> work;
  work.reserve(header + 3 * stretches.size());
  for (const std::size_t start : starts) work.push_back(header + 3 * start);
  work.push_back(header + 3 * stretches.size());
  for (const Stretch& stretch : stretches) {
    work.insert(work.end(), {stretch.address, stretch.first, stretch.end});
  }
  return work;
}

}  // namespace uvsplat::compute
