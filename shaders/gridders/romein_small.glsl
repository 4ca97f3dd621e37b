// For kernels that fit eight cells: a team follows the track, and a member's place is coarsened to
// a whole column of the square.

const int rows = team_size;
const int square_pixels = team_size / 2;
#include "shaders/gridders/team_column.glsl"

// A sample's eight taps along one axis, moved round to their places in the square.
void taps_in_square(uint word, int first_pixel, out vec4 low, out vec4 high) {
  vec4 first = taps_at_cell(word, 0);
  vec4 second = taps_at_cell(word, 4);
  bool odd = (first_pixel & 1) != 0;
  vec4 a = odd ? vec4(second.zw, first.xy) : first;
  vec4 b = odd ? vec4(first.zw, second.xy) : second;
  low = (first_pixel & 2) != 0 ? b : a;
  high = (first_pixel & 2) != 0 ? a : b;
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

void follow_with_team(int at, int end) {
  clear_column();
  uint address = work[at];
  do {
    ivec2 pixel = pixel_of(address);
    int first = int(work[at + 1]);
    int last = int(work[at + 2]) - 1;
    do {
      uvec4 record = texelFetch(records, min(first + member(), last));
      vec2 values[planes];
      weigh(record, slab_of(address), first + member() <= last, values);
      vec4 low_v, high_v, along_u[row_fours];
      taps_in_square(record.x, pixel.x, low_v, high_v);
      taps_in_square(record.y, pixel.y, along_u[0], along_u[1]);
      add_team_samples(values, low_v, high_v, along_u);
      first += team_size;
    } while (first <= last);
    at += 3;
    address = work[min(at, end - 3)];
    leave(pixel, at < end ? pixel_of(address) : pixel + square_pixels);
  } while (at < end);
}
