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

shared uint tile[2 * planes * side * side];
#define TILE_WORD(plane, part) tile[(2 * (plane) + (part)) * side * side + cell]

void add_to_tile(int cell, vec2 values[planes]) {
  if (teams > 1) {
    ADD_BY_SWAPPING(TILE_WORD, values);
    return;
  }
  // A lone team's members are in different columns, and need no atomics.
  [[unroll]] for (int i = 0; i < 2 * planes; ++i) {
    float sum = uintBitsToFloat(TILE_WORD(i / 2, i % 2)) + values[i / 2][i % 2];
    TILE_WORD(i / 2, i % 2) = floatBitsToUint(sum);
  }
}

void sum_stretch(int first, int end, int slab, int first_column) {
  // The lists are made for whole passes, but a caller may ask for fewer planes.
  int last_plane = parameters.first_plane + most_planes_per_pass - 1;
  bool touches = uint(last_plane - slab) < uint(textureSize(plane_table, 0).y);
  do {
    uvec4 record = texelFetch(records, min(first + member(), end - 1));
    vec2 values[planes];
    weigh(record, slab, touches && first + member() < end, values);
    vec4 along_u[row_fours];
    [[unroll]] for (int i = 0; i < row_fours; ++i) along_u[i] = taps(record.y, 2 * i);
    add_team_samples(values, taps_at_cell(record.x, first_column),
                     rows > 4 ? taps_at_cell(record.x, first_column + 4) : vec4(0), along_u);
    first += team_size;
  } while (first < end);
}

// Scatters the top pixels of the column, and moves the other sums up into their place.
void scatter(ivec2 top, int pixels) {
  int index = top.y * side + top.x;
  int end = index + 2 * side * pixels;
  [[dont_unroll]] do {
    if (top.x >= 0) {
      vec2 values[planes];
      read_column(0, values);
      add_to_tile(index, values);
      read_column(1, values);
      add_to_tile(index + side, values);
    }
    [[unroll]] for (int i = 0; i < rows * planes; ++i) {
      column[i] = i < (rows - 2) * planes ? column[(i + 2 * planes) % (rows * planes)] : vec2(0);
    }
    index += 2 * side;
  } while (index < end);
  if (teams == 1) subgroupBarrier();
}

// Stretches come column by column, so one's kernels mostly overlap the next one's. The sums of the
// rows that both cover stay in registers.
void scatter_stretches(int at, int end, ivec2 origin, int first_column) {
  int x = first_column + member();
  clear_column();
  uint address = work[at];
  do {
    ivec2 pixel = pixel_of(address) - origin;
    // A pixel's slabs are summed together, but no two stretches of one slab: sums must stay short.
    int slab;
    do {
      slab = slab_of(address);
      sum_stretch(int(work[at + 1]), int(work[at + 2]), slab, first_column);
      at += 3;
      address = work[min(at, end - 3)];
    } while (slab_of(address) > slab && pixel_of(address) - origin == pixel);
    ivec2 move = pixel_of(address) - origin - pixel;
    scatter(ivec2(x < rows ? 2 * pixel.x + x : -1, 2 * pixel.y),
            move.x == 0 && move.y > 0 ? min(move.y, kernel_pixels) : kernel_pixels);
  } while (at < end);
}

void main() {
  const int invocations = int(gl_WorkGroupSize.x);
  int own = int(gl_LocalInvocationID.x);
  for (int i = own; i < 2 * planes * side * side; i += invocations) tile[i] = 0u;
  barrier();

  int begin = int(work[gl_WorkGroupID.x]);
  int end = int(work[gl_WorkGroupID.x + 1]);
  ivec2 origin = pixel_of(work[begin]) & -tile_pixels;
  int stretches = (end - begin) / 3;
  int own_begin = begin + 3 * (stretches * team() / teams);
  int own_end = begin + 3 * (stretches * (team() + 1) / teams);
  if (own_begin < own_end) {
    int first_column = 0;
    do {
      scatter_stretches(own_begin, own_end, origin, first_column);
      first_column += team_size;
    } while (first_column < rows);
  }
  barrier();

  for (int cell = own; cell < side * side; cell += invocations) {
    vec2 values[planes];
    [[unroll]] for (int plane = 0; plane < planes; ++plane) {
      bool own_plane = plane >= parameters.first_slot && plane < parameters.end_slot;
      uvec2 bits = uvec2(TILE_WORD(plane, 0), TILE_WORD(plane, 1));
      values[plane] = own_plane ? uintBitsToFloat(bits) : vec2(0);
    }
    add_to_canvas(2 * origin + ivec2(cell % side, cell / side), values);
  }
}
