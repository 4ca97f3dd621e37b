#version 450
// Counts, or writes, the work lists of gather.comp from items that are sorted by bin. An invocation
// takes one sub-grid of one group. The lists come in any order: no two sub-grids share a cell, so
// the sums do not depend on it.
#include "shaders/gridders/gridders.h"
#include "shaders/raster/raster.h"

layout(local_size_x = raster_workgroup) in;
layout(push_constant) uniform Block { SubgridParameters parameters; };
layout(binding = 0) readonly buffer Items { uvec4 items[]; };
layout(binding = 1) buffer Groups { SubgridGroup groups[]; };
layout(binding = 2) writeonly buffer List { uint list[]; };

const int side = 1 << pixel_bits;
ivec2 samples;

// The first item that is not before this bin.
int start_of(int strip, int row) {
  int bin = strip * side + clamp(row, 0, side);
  int low = samples.x;
  int high = samples.y;
  while (low < high) {
    int middle = (low + high) / 2;
    int address = int(items[middle].w % (side * side));
    bool is_before = (address & side - 1) / subgrid_pixels * side + (address >> pixel_bits) < bin;
    low = is_before ? middle + 1 : low;
    high = is_before ? high : middle;
  }
  return low;
}

int samples_that_reach(int strip, int first_row, int end_row) {
  int count = 0;
  for (int back = 0; back < parameters.strips; ++back) {
    count += start_of(strip - back, end_row) -
             start_of(strip - back, first_row + 1 - parameters.kernel_pixels);
  }
  return count;
}

void main() {
  int number = parameters.first_group + int(gl_WorkGroupID.y);
  int own = int(gl_GlobalInvocationID.x);
  if (own >= groups[number].subgrids) return;
  samples = ivec2(groups[number].first, groups[number].end);
  int strip = groups[number].first_strip + own / groups[number].per_strip;
  int row = groups[number].first_row + own % groups[number].per_strip * subgrid_pixels;
  if (samples_that_reach(strip, row, row + subgrid_pixels) == 0) return;
  int busiest = 0;
  for (int y = row; y < row + subgrid_pixels; ++y) {
    busiest = max(busiest, samples_that_reach(strip, y, y + 1));
  }
  int variant = busiest > crowded_row ? subdivided_subgrids : whole_subgrids;
  int slot = atomicAdd(groups[number].counts[variant], 1);
  if (parameters.writes == 0) return;

  int sums = subgrid_pixels + parameters.kernel_pixels;
  int at = groups[number].list_at[variant] + slot * (1 + parameters.strips * sums);
  list[at] = uint(2 * row << 16 | 2 * strip * subgrid_pixels);
  for (int i = 0; i < parameters.strips * sums; ++i) {
    int start = start_of(strip - i / sums, row + 1 - parameters.kernel_pixels + i % sums);
    list[at + 1 + i] = uint(start - groups[number].batch_first);
  }
}
