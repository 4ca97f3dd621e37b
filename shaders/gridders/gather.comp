#version 450
// Gather: an invocation sums every sample that reaches its one cell, so it needs no atomics.
//
// A bin is a sub-grid wide and a pixel high, and the bins of a strip follow one another in memory.
// For each sub-grid the work list has its address, and then for each strip that can reach it, the
// prefix sums of the bins that can.
#extension GL_KHR_shader_subgroup_shuffle : require
#include "shaders/gridders/launch.glsl"
#include "shaders/gridders/team.glsl"

layout(binding = 5) buffer Canvas { vec2 canvas[]; };

const int strips = 1 + (kernel_pixels - 1 + subgrid_pixels - 1) / subgrid_pixels;
const int sums_per_strip = subgrid_pixels + kernel_pixels;
// A crowded sub-grid is cut into its rows. Each row has a workgroup, whose teams share its samples.
const bool subdivided = variant == subdivided_subgrids;

shared vec2 shares[subdivided ? planes * team_size * team_size : 1];

// What this member's cell takes from the eight samples that the team's members name.
void sum_team_samples(int index, bool wanted, ivec2 first_cell_of_row, out vec2 sums[planes]) {
  uvec4 record = texelFetch(records, index);
  uint address = texelFetch(addresses, index).x;
  ivec2 offset = first_cell_of_row - 2 * pixel_of(address);
  vec2 values[planes];
  weigh(record, slab_of(address), wanted, values);
  float tap_u = taps_at_cell(record.y, offset.y).x;
  float along_v[team_size];
  order_by_turn(tap_u * taps_at_cell(record.x, offset.x),
                tap_u * taps_at_cell(record.x, offset.x + 4), along_v);
  [[unroll]] for (int plane = 0; plane < planes; ++plane) sums[plane] = vec2(0);
  [[unroll]] for (int turn = 0; turn < team_size; ++turn) {
    float tap = FROM_PARTNER(along_v[turn], turn);
    [[unroll]] for (int plane = 0; plane < planes; ++plane) {
      sums[plane] += tap * FROM_PARTNER(values[plane], turn);
    }
  }
}

void main() {
  int row = subdivided ? int(gl_WorkGroupID.x) % team_size : team();
  int at = int(gl_WorkGroupID.x) / (subdivided ? team_size : 1) * (1 + strips * sums_per_strip);
  ivec2 row_start = ivec2(work[at] & 0xffffu, (work[at] >> 16) + row);

  // The strips' samples are counted as one sequence, so that short strips share a turn of the loop.
  int ends[strips];
  int skips[strips];
  int count = 0;
  [[unroll]] for (int strip = 0; strip < strips; ++strip) {
    int lowest_bin = at + 1 + strip * sums_per_strip + row / 2;
    skips[strip] = int(work[lowest_bin]) - count;
    count = ends[strip] = int(work[lowest_bin + kernel_pixels]) - skips[strip];
  }

  vec2 total[planes];
  vec2 lost[planes];
  [[unroll]] for (int plane = 0; plane < planes; ++plane) total[plane] = lost[plane] = vec2(0);
  int next = subdivided ? team() * team_size : 0;
  do {
    int own = next + member();
    int skip = skips[strips - 1];
    [[unroll]] for (int i = strips - 2; i >= 0; --i) skip = select(own < ends[i], skips[i], skip);
    vec2 sums[planes];
    sum_team_samples(select(own < count, own + skip, parameters.begin), own < count, row_start, sums);
    // Kahan's summation, since a cell can take many thousands of samples.
    [[unroll]] for (int plane = 0; plane < planes; ++plane) {
      precise vec2 addend = sums[plane] - lost[plane];
      precise vec2 after = total[plane] + addend;
      precise vec2 error = (after - total[plane]) - addend;
      lost[plane] = error;
      total[plane] = after;
    }
    next += subdivided ? team_size * team_size : team_size;
  } while (next < count);

  if (subdivided) {
    [[unroll]] for (int plane = 0; plane < planes; ++plane) {
      shares[(plane * team_size + team()) * team_size + member()] = total[plane];
    }
    barrier();
    int plane = team();
    if (plane >= planes) return;
    vec2 sum = vec2(0);
    [[unroll]] for (int i = 0; i < team_size; ++i) {
      sum += shares[(plane * team_size + i) * team_size + member()];
    }
    if (sum != vec2(0)) canvas[canvas_index(row_start + ivec2(member(), 0), plane)] += sum;
    return;
  }
  [[unroll]] for (int plane = 0; plane < planes; ++plane) {
    if (total[plane] == vec2(0)) continue;
    canvas[canvas_index(row_start + ivec2(member(), 0), plane)] += total[plane];
  }
}
