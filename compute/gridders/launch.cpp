#include "compute/gridders/launch.hpp"

#include <map>
#include <utility>

namespace uvsplat::compute {

Launch launch_for(const raster::SampleGroup& group, int touched_planes) {
  return {.round = group.round,
          .planes = {group.slab, group.slab + touched_planes},
          .cells = group.cells,
          .samples = group.samples,
          .batch = group.batch};
}

std::vector<Launch> list_shares(const raster::SortedPage& page, const glsl::WalkRules& rules,
                                std::size_t max_shares, int touched_planes, WorkLists& lists) {
  std::vector<Launch> launches;
  std::map<std::size_t, std::vector<glsl::Listing>> by_buffer;
  for (const raster::SampleGroup& group : page.groups) {
    const int batch_first = page.first_of(group.batch);
    for (auto first = group.pieces.begin(), end = first; first != group.pieces.end(); first = end) {
      Launch& launch = launches.emplace_back(launch_for(group, touched_planes));
      std::size_t stretches = 0;
      do {
        launch.workgroups += end->shares;
        stretches += end->stretches;
        ++end;
      } while (end != group.pieces.end() && launch.workgroups + end->shares <= max_shares);
      launch.samples = {first->first - batch_first, end[-1].end - batch_first};
      launch.listed = lists.reserve(launch.workgroups + 1 + 3 * stretches);
      const auto list_at = static_cast<std::uint32_t>(launch.listed.first);
      std::uint32_t share_at = list_at;
      std::uint32_t stretch_at = list_at + launch.workgroups + 1;
      for (const glsl::Piece& piece : std::span(first, end)) {
        by_buffer[launch.listed.buffer].push_back(
            {piece.first, piece.end, batch_first, ~0U, stretch_at, share_at, list_at});
        share_at += piece.shares;
        stretch_at += 3 * piece.stretches;
      }
    }
  }
  lists.allocate();
  for (const auto& [buffer, listings] : by_buffer)
    page.items().list(listings, rules, false, lists.buffer(buffer).whole());
  return launches;
}

raster::Ordering scatter_ordering(int additions, int sequence) {
  raster::Ordering ordering;
  ordering.round_samples = additions;
  ordering.parts_crowds = true;
  ordering.sequence = sequence;
  return ordering;
}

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
