// For kernels that fit eight cells: a team follows the track, and a member's place is coarsened to
// a whole column of the square.

const int rows = team_size;
const int square_pixels = team_size / 2;
#include "shaders/gridders/team_column.glsl"
#include "shaders/gridders/stretches.glsl"

// A sample's eight taps along one axis, moved round to their places in the square.
void taps_in_square(uint word, int first_pixel, out vec4 low, out vec4 high) {
  vec4 first = taps_at_cell(word, 0);
  vec4 second = taps_at_cell(word, 4);
  bool odd = (first_pixel & 1) != 0;
  vec4 a = select(odd, vec4(second.zw, first.xy), first);
  vec4 b = select(odd, vec4(first.zw, second.xy), second);
  low = select((first_pixel & 2) != 0, b, a);
  high = select((first_pixel & 2) != 0, a, b);
}

ivec2 own_pixel(ivec2 first_pixel, int pair) {
  return first_pixel + (ivec2(member() / 2, pair) - first_pixel & square_pixels - 1);
}

// Hands in the sums of the pixels that the kernel leaves as it moves.
void leave(ivec2 from, ivec2 to) {
  // A move along u alone leaves only some of the rows, and the others are not visited.
  int left = 0;
  [[unroll]] for (int pair = 0; pair < square_pixels; ++pair) {
    if (own_pixel(from, pair) != own_pixel(to, pair)) left |= 3 << 2 * pair;
  }
  [[dont_unroll]] for (int rest = left; rest != 0; rest &= rest - 1) {
    int row = findLSB(rest);
    vec2 values[planes];
    read_column(row, values);
    add_to_canvas(2 * own_pixel(from, row / 2) + (ivec2(member(), row) & 1), values);
  }
  [[unroll]] for (int i = 0; i < rows * planes; ++i) {
    column[i] = (left >> i / planes & 1) != 0 ? vec2(0) : column[i];
  }
}

ivec2 share_of(int any_team) {
  int track = int(gl_WorkGroupID.x) * teams + any_team;
  int tracks = int(work[0]) - 1;
  return ivec2(work[min(track, tracks)], work[min(track + 1, tracks)]);
}

void follow_with_team() {
  ivec2 share = share_of(team());
  int turns = count_turns();
  int turn = 0;
  clear_column();
  Stretch stretch = stretch_at(share, 0);
  do {
    ivec2 pixel = pixel_of(stretch.address);
    int longest = longest_stretch(stretch, turn);
    int done = 0;
    do {
      int index = stretch.first + done + member();
      uvec4 record = texelFetch(records, min(index, stretch.end - 1));
      vec2 values[planes];
      weigh(record, slab_of(stretch.address), index < stretch.end, values);
      vec4 low_v, high_v, along_u[row_fours];
      taps_in_square(record.x, pixel.x, low_v, high_v);
      taps_in_square(record.y, pixel.y, along_u[0], along_u[1]);
      add_team_samples(values, low_v, high_v, along_u);
      done += team_size;
    } while (done < longest);
    stretch = stretch_at(share, ++turn);
    leave(pixel, turn < turns ? pixel_of(stretch.address) : pixel + square_pixels);
  } while (turn < turns);
}
