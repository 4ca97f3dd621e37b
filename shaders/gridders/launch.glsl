// What every compute gridder is given: samples, look-ups, a list of work, and a canvas to add to.
#include "shaders/raster/lookup.glsl"
#include "shaders/gridders/gridders.h"

layout(constant_id = 7) const int planes = 1;
layout(constant_id = 8) const int variant = 0;  // Each strategy has its own meaning for it.
layout(local_size_x_id = 9) in;

layout(binding = 3) uniform usamplerBuffer addresses;
layout(binding = 4) readonly buffer Work { uint work[]; };

// The canvas holds planes of rows of complex cells. A cell's x runs along v, and its y along u.
int canvas_index(ivec2 cell, int plane) {
  return (plane * 2 * canvas_side + cell.y) * 2 * canvas_side + cell.x;
}

// A sample's value in each plane, and zeros where it is not `wanted`.
void weigh(uvec4 record, int slab, bool wanted, out vec2 values[planes]) {
  vec4 weights = plane_weights(record, slab);
  vec2 value = select(wanted, uintBitsToFloat(record.zw), vec2(0));
  [[unroll]] for (int plane = 0; plane < planes; ++plane) values[plane] = value * weights[plane];
}

// Four taps from `cell` cells past the start of the sample's pixel, however far away that is.
vec4 taps_at_cell(uint word, int cell) {
  return taps_from(clamp(cell - first_cell(word), -4, support), fraction_of(word));
}
