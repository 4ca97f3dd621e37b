// A workgroup scatters the samples of one small tile into shared memory, and then merges that tile
// into the canvas. A team sums the samples that share a pixel before it scatters them.
//
// The work list begins with each workgroup's offset into it, and the end of the last. At an offset
// are stretches of samples: the pixel's address, the first sample, and the end.
#extension GL_KHR_shader_subgroup_shuffle : require
#include "shaders/gridders/atomic_add.glsl"

const int rows = 2 * kernel_pixels;
#include "shaders/gridders/team_column.glsl"

const int tile_pixels = variant;
const int side = 2 * tile_pixels + rows - 2;
const int teams = int(gl_WorkGroupSize.x) / team_size;

shared uvec2 tile[planes * side * side];

void add_to_tile(int index, vec2 value) {
  if (teams == 1) {
    // A lone team's members are in different columns, and need no atomics.
    tile[index] = floatBitsToUint(uintBitsToFloat(tile[index]) + value);
  } else if (value != vec2(0)) {
    ADD_BY_SWAPPING(tile[index].x, value.x);
    ADD_BY_SWAPPING(tile[index].y, value.y);
  }
}

void sum_stretch(int first, int end, int slab, int first_column) {
  clear_column();
  do {
    uvec4 record = texelFetch(records, min(first + member(), end - 1));
    vec2 values[planes];
    weigh(record, slab, first + member() < end, values);
    vec4 along_u[row_fours];
    [[unroll]] for (int i = 0; i < row_fours; ++i) along_u[i] = taps(record.y, 2 * i);
    add_team_samples(values, taps_at_cell(record.x, first_column),
                     rows > 4 ? taps_at_cell(record.x, first_column + 4) : vec4(0), along_u);
    first += team_size;
  } while (first < end);
}

void scatter_column(ivec2 top) {
  if (teams == 1) {
    [[unroll]] for (int i = 0; i < rows * planes; ++i) {
      add_to_tile((i % planes * side + top.y + i / planes) * side + top.x, column[i]);
    }
    return;
  }
  [[dont_unroll]] for (int row = 0; row < rows; ++row) {
    [[unroll]] for (int plane = 0; plane < planes; ++plane) {
      add_to_tile((plane * side + top.y + row) * side + top.x, column_at(row, plane));
    }
  }
}

void main() {
  const int invocations = int(gl_WorkGroupSize.x);
  int own = int(gl_LocalInvocationID.x);
  for (int i = own; i < planes * side * side; i += invocations) tile[i] = uvec2(0);
  barrier();

  int begin = int(work[gl_WorkGroupID.x]);
  int end = int(work[gl_WorkGroupID.x + 1]);
  ivec2 origin = pixel_of(work[begin]) & -tile_pixels;
  for (int at = begin + 3 * team(); at < end; at += 3 * teams) {
    uint address = work[at];
    int first_column = 0;
    do {
      sum_stretch(int(work[at + 1]), int(work[at + 2]), slab_of(address), first_column);
      int x = first_column + member();
      if (x < rows) scatter_column(2 * (pixel_of(address) - origin) + ivec2(x, 0));
      if (teams == 1) subgroupBarrier();
      first_column += team_size;
    } while (first_column < rows);
  }
  barrier();

  for (int i = own; i < side * side; i += invocations) {
    [[unroll]] for (int plane = 0; plane < planes; ++plane) {
      add_to_canvas(2 * origin + ivec2(i % side, i / side), plane,
                    uintBitsToFloat(tile[plane * side * side + i]));
    }
  }
}
