#include "compute/gridders/subgrids.hpp"

#include <utility>

#include "engine/gpu/device.hpp"
#include "spirv/gridders.hpp"

namespace uvsplat::compute {
namespace {

/// Bounds a dispatch's time.
constexpr std::size_t max_dispatch_groups = 64;

/// With all the sub-grids in the box around its cells.
glsl::SubgridGroup subgrids_of(const raster::SortedPage& page, const raster::SampleGroup& group) {
  const raster::Batch& batch = page.batches[group.batch];
  const int batch_first = page.first_of(group.batch);
  const int first_strip = (group.cells.v.begin - batch.first_v) / glsl::team_size;
  const int strips = (group.cells.v.end - 1 - batch.first_v) / glsl::team_size + 1 - first_strip;
  const auto per_strip = static_cast<int>(gpu::groups_for(group.cells.u.size(), glsl::team_size));
  return {batch_first + group.samples.begin,
          batch_first + group.samples.end,
          batch_first,
          first_strip,
          (group.cells.u.begin - batch.first_u) / 2,
          per_strip,
          strips * per_strip};
}

/// Runs subgrids.comp on some of the groups that `table` holds.
void visit_subgrids(gpu::Device& device, const raster::SortedPage& page,
                    std::span<const glsl::SubgridGroup> groups, const gpu::Buffer& table,
                    const gpu::Buffer& list, glsl::SubgridParameters parameters) {
  while (!groups.empty()) {
    const std::span some = groups.first(std::min(groups.size(), max_dispatch_groups));
    const int widest = std::ranges::max(some, {}, &glsl::SubgridGroup::subgrids).subgrids;
    device.commands().dispatch({embedded::gridders_subgrids_comp},
                               {page.items().range(), table.whole(), list.whole()}, parameters,
                               {gpu::groups_for(widest, glsl::raster_workgroup), some.size()});
    device.commands().submit();
    parameters.first_group += static_cast<int>(some.size());
    groups = groups.subspan(some.size());
  }
}

/// The launches for so many sub-grids of one variant, each with `words` in the list.
void launch_subgrids(Launch launch, std::size_t count, std::size_t words,
                     std::vector<Launch>& launches) {
  const std::size_t each = launch.variant == glsl::subdivided_subgrids ? glsl::team_size : 1;
  while (count > 0) {
    const std::size_t taken = std::min(count, max_launch_subgrids / each);
    launch.workgroups = taken * each;
    launch.listed.words = taken * words;
    launches.push_back(launch);
    launch.listed.first += launch.listed.words;
    count -= taken;
  }
}

}  // namespace

std::vector<Launch> list_subgrids(gpu::Device& device, const raster::SortedPage& page,
                                  int kernel_pixels, int touched_planes, WorkLists& lists) {
  std::vector<glsl::SubgridGroup> groups(page.groups.size());
  std::ranges::transform(page.groups, groups.begin(), [&](const raster::SampleGroup& group) {
    return subgrids_of(page, group);
  });
  glsl::SubgridParameters parameters{0, kernel_pixels, strips_in_reach(kernel_pixels)};
  gpu::Buffer table = gpu::upload<glsl::SubgridGroup>(device, groups);
  // A binding cannot be left out, even where it is not written.
  visit_subgrids(device, page, groups, table, table, parameters);
  table.read<glsl::SubgridGroup>(groups);

  const std::size_t words = 1 + parameters.strips * (glsl::subgrid_pixels + kernel_pixels);
  constexpr std::size_t aligned = gpu::binding_alignment / sizeof(std::uint32_t);
  std::vector<Launch> launches;
  std::vector<std::size_t> buffers;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    glsl::SubgridGroup& group = groups[i];
    const std::size_t whole_words = gpu::groups_for(group.counts[0] * words, aligned) * aligned;
    Launch launch = launch_for(page.groups[i], touched_planes);
    launch.listed = lists.reserve(whole_words + group.counts[1] * words);
    buffers.push_back(launch.listed.buffer);
    for (const int variant : {glsl::whole_subgrids, glsl::subdivided_subgrids}) {
      launch.variant = variant;
      group.list_at[variant] = static_cast<int>(launch.listed.first);
      launch_subgrids(launch, std::exchange(group.counts[variant], 0), words, launches);
      launch.listed.first += whole_words;
    }
  }
  lists.allocate();
  table.write<glsl::SubgridGroup>(groups);
  parameters.writes = 1;
  for (std::size_t first = 0, end = 0; first < groups.size(); first = end) {
    end = std::ranges::upper_bound(buffers, buffers[first]) - buffers.begin();
    parameters.first_group = static_cast<int>(first);
    visit_subgrids(device, page, std::span(groups).subspan(first, end - first), table,
                   lists.buffer(buffers[first]), parameters);
  }
  return launches;
}

}  // namespace uvsplat::compute
