#version 450

// Reads the listed pixels that lie in a band of an image.

#include "shaders/clean/list.h"

layout(local_size_x = list_invocations) in;
layout(push_constant) uniform Push { GatherParameters parameters; };
layout(binding = 0) readonly buffer Image { float image[]; };
layout(binding = 1) readonly buffer Places { ivec2 places[]; };
layout(binding = 2) writeonly buffer Values { float values[]; };

void main() {
  uint entry = gl_GlobalInvocationID.x;
  if (entry >= parameters.count) return;
  ivec2 place = places[entry];
  int row = place.y - parameters.first_row;
  if (row >= 0 && row < parameters.rows) values[entry] = image[row * parameters.pitch + place.x];
}
