#version 450
#include "shaders/projection/flush.glsl"

layout(binding = 0) buffer Canvas { vec2 canvas[]; };

// It leaves zeros for the next batch.
vec2 take_from_canvas(ivec2 cell) {
  int index = cell.y * parameters.canvas_side + cell.x;
  vec2 value = canvas[index];
  if (value != vec2(0)) canvas[index] = vec2(0);
  return value;
}
