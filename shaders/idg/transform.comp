#version 450
// One pass of a subgrid's Fourier transform. An invocation holds a row in registers, as its even
// and odd parts, and stores the result as a column. The loops unroll, so the waves are constants.
#include "shaders/idg/subgrid.glsl"

layout(constant_id = 1) const int pass = idg_between_images;

layout(binding = 0) readonly buffer Subgrids { IdgSubgrid subgrids[]; };
layout(binding = 1) uniform samplerBuffer source;
layout(binding = 2) writeonly buffer Target { vec2 target[]; };
layout(binding = 3) buffer Cells { vec2 cells[]; };
layout(binding = 4) readonly buffer Order { int by_colour[]; };
layout(push_constant) uniform Parameters { IdgTransformParameters parameters; };

int image;
int line;
int corner;

vec2 take(int i) {
  if (pass == idg_from_grid) return cells[corner + line * parameters.pitch + i];
  return texelFetch(source, image + line * side + i).xy;
}

void give(int i, vec2 value) {
  if (pass == idg_to_grid) {
    cells[corner + i * parameters.pitch + line] += value;
  } else {
    target[image + i * side + line] = value;
  }
}

void transform_line() {
  // The odd multiples of a quarter of a step, over half a turn.
  vec2 waves[side];
  [[unroll]] for (int i = 0; i < side; ++i) waves[i] = turned_back(-0.5 * place_of(i));
  vec2 even[half_side];
  vec2 odd[half_side];
  [[unroll]] for (int i = 0; i < half_side; ++i) {
    vec2 above = take(half_side + i);
    vec2 below = take(half_side - 1 - i);
    even[i] = above + below;
    odd[i] = above - below;
  }
  [[unroll]] for (int k = 0; k < half_side; ++k) {
    vec2 cosines = vec2(0);
    vec2 sines = vec2(0);
    [[unroll]] for (int i = 0; i < half_side; ++i) {
      int angle = (2 * i + 1) * (2 * k + 1) / 2;
      vec2 wave = waves[angle % side] * (angle / side % 2 == 0 ? 1.0 : -1.0);
      cosines += wave.x * even[i];
      sines += wave.y * odd[i];
    }
    give(half_side + k, cosines + vec2(-sines.y, sines.x));
    give(half_side - 1 - k, cosines - vec2(-sines.y, sines.x));
  }
}

void main() {
  int index = int(gl_GlobalInvocationID.x) / side;
  if (index >= parameters.count) return;
  int subgrid = pass == idg_to_grid ? by_colour[parameters.first + index] : index;
  image = subgrid * side * side;
  line = int(gl_GlobalInvocationID.x) % side;
  corner = (subgrids[subgrid].first_u - parameters.first_u) * parameters.pitch +
           subgrids[subgrid].first_v - parameters.first_v;
  transform_line();
}
