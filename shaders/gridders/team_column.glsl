// A team's sums for a block of cells, eight columns wide.
#include "shaders/gridders/column.glsl"
#include "shaders/gridders/team.glsl"

const int row_fours = (rows + 3) / 4;

// Adds the samples of all eight members. Each gives its own sample's values and taps.
void add_team_samples(vec2 values[planes], vec4 low_v, vec4 high_v, vec4 along_u[row_fours]) {
  float along_v[team_size];
  order_by_turn(low_v, high_v, along_v);
  [[unroll]] for (int turn = 0; turn < team_size; ++turn) {
    float tap_v = FROM_PARTNER(along_v[turn], turn);
    vec2 scaled[planes];
    [[unroll]] for (int plane = 0; plane < planes; ++plane) {
      scaled[plane] = tap_v * FROM_PARTNER(values[plane], turn);
    }
    [[unroll]] for (int row = 0; row < rows; ++row) {
      float tap_u = FROM_PARTNER(along_u[row / 4][row % 4], turn);
      [[unroll]] for (int plane = 0; plane < planes; ++plane) {
        column[row * planes + plane] += tap_u * scaled[plane];
      }
    }
  }
}
