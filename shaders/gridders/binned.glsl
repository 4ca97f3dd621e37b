// A workgroup scatters the samples of one small tile into shared memory, and then merges that tile
// into the canvas. A team sums the samples that share a pixel before it scatters them.
//
// The work list begins with each workgroup's offset into it, and the end of the last. At an offset
// are stretches of samples.
#extension GL_KHR_shader_subgroup_shuffle : require
#include "shaders/gridders/atomic_add.glsl"

const int rows = 2 * kernel_pixels;
#include "shaders/gridders/team_column.glsl"
#include "shaders/gridders/stretches.glsl"

const int tile_pixels = variant;
const int side = 2 * tile_pixels + rows - 2;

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

ivec2 group_share;

ivec2 share_of(int any_team) {
  int words = 3 * (((group_share.y - group_share.x) / 3 + teams - 1) / teams);
  return min(group_share.x + words * ivec2(any_team, any_team + 1), group_share.y);
}

void sum_stretch(Stretch stretch, int longest, int first_column) {
  // The lists are made for whole passes, but a caller may ask for fewer planes.
  int slab = slab_of(stretch.address);
  int last_plane = parameters.first_plane + max_planes_per_pass - 1;
  bool touches = uint(last_plane - slab) < uint(textureSize(plane_table, 0).y);
  int end = select(touches, stretch.end, 0);
  int done = 0;
  do {
    int index = stretch.first + done + member();
    uvec4 record = texelFetch(records, min(index, stretch.end - 1));
    vec2 values[planes];
    weigh(record, slab, index < end, values);
    vec4 along_u[row_fours];
    [[unroll]] for (int i = 0; i < row_fours; ++i) along_u[i] = taps(record.y, 2 * i);
    add_team_samples(values, taps_at_cell(record.x, first_column),
                     rows > 4 ? taps_at_cell(record.x, first_column + 4) : vec4(0), along_u);
    done += team_size;
  } while (done < longest);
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
}

// Stretches come column by column, so one's kernels mostly overlap the next one's. The sums of the
// rows that both cover stay in registers.
void scatter_stretches(ivec2 origin, int first_column) {
  int x = first_column + member();
  ivec2 share = share_of(team());
  int own_turns = (share.y - share.x) / 3;
  int turns = count_turns();
  int turn = 0;
  clear_column();
  Stretch next = stretch_at(share, 0);
  do {
    Stretch stretch;
    bool same_pixel;
    // A pixel's slabs are summed together, but no two stretches of one slab: sums must stay short.
    do {
      stretch = next;
      sum_stretch(stretch, longest_stretch(stretch, turn), first_column);
      next = stretch_at(share, ++turn);
      same_pixel = all(bvec2(slab_of(next.address) > slab_of(stretch.address),
                             pixel_of(next.address) == pixel_of(stretch.address)));
    } while (teams == 1 && same_pixel);
    if (!same_pixel && turn <= own_turns) {
      ivec2 pixel = pixel_of(stretch.address) - origin;
      ivec2 move = pixel_of(next.address) - origin - pixel;
      scatter(ivec2(x < rows ? 2 * pixel.x + x : -1, 2 * pixel.y),
              move.x == 0 && move.y > 0 ? min(move.y, kernel_pixels) : kernel_pixels);
    }
    if (teams == 1) subgroupBarrier();
  } while (turn < turns);
}

void main() {
  const int invocations = int(gl_WorkGroupSize.x);
  int own = int(gl_LocalInvocationID.x);
  for (int i = own; i < 2 * planes * side * side; i += invocations) tile[i] = 0u;
  barrier();

  group_share = ivec2(work[gl_WorkGroupID.x], work[gl_WorkGroupID.x + 1]);
  ivec2 origin = pixel_of(work[group_share.x]) & -tile_pixels;
  int first_column = 0;
  do {
    scatter_stretches(origin, first_column);
    first_column += team_size;
  } while (first_column < rows);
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
