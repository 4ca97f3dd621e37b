#version 450
// Adds one plane of what the sprites drew to the grid.
#include "shaders/raster/resolve.glsl"

layout(binding = 0) uniform sampler2DArray canvas;

vec4 take_from_canvas(ivec3 texel) {
  return texelFetch(canvas, texel, 0);
}
