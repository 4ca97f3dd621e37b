#version 450

// Finds an image's largest admitted magnitude outside a rectangle.

#include "shaders/backend/pixel_scan.glsl"
#include "shaders/clean/clark.h"
#define STATE_BINDING 3
#include "shaders/clean/state.glsl"

layout(push_constant) uniform Push { LargestParameters parameters; };

void main() {
  Row row = scan_row(parameters.band);
  bool crosses = uint(row.y - parameters.hidden_y) < uint(parameters.hidden_height);
  uvec4 hidden_width = uvec4(crosses ? parameters.hidden_width : 0);
  uvec4 highest = uvec4(0);
  for (int x = first_x(row); x < row.end; x += scan_step) {
    uvec4 from_hidden = uvec4(x - parameters.hidden_x + ivec4(0, 1, 2, 3));
    bvec4 shown = both(admitted(row, x), greaterThanEqual(from_hidden, hidden_width));
    highest = max(highest, magnitude_of(mix(vec4(0), image[quad_at(row, x)], shown)));
  }
  uint largest = max(max(highest.x, highest.y), max(highest.z, highest.w));
  if (parameters.member == largest_as_top) atomicMax(state.top_magnitude, largest);
  if (parameters.member == largest_as_small_sidelobe) atomicMax(state.small_sidelobe, largest);
  if (parameters.member == largest_as_large_sidelobe) atomicMax(state.large_sidelobe, largest);
}
