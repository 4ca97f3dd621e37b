#version 450
// One sample of a PointCloud. Blending sums the colours, and counts the points in alpha.
#include "shaders/view/view.h"

layout(push_constant) uniform Parameters { PointParameters points; };
layout(binding = 0) uniform sampler1DArray palettes;
layout(location = 0) in uvec4 point;
layout(location = 0) flat out vec4 colour;

void main() {
  vec2 uv = uintBitsToFloat(point.xy) * (points.mirrored != 0 ? -1 : 1);
  vec2 place = points.against_distance != 0 ? vec2(length(uv), uintBitsToFloat(point.z)) : uv;
  gl_Position = vec4((place - vec2(points.centre_x, points.centre_y)) *
                         vec2(points.scale_x, points.scale_y), 0, 1);
  gl_PointSize = points.size;
  uint shade = points.mirrored != 0 ? point.w >> 16 : point.w & 0xffff;
  vec4 ink = texelFetch(palettes, ivec2(shade * palette_steps >> 16, points.palette), 0);
  colour = vec4(ink.rgb * ink.a, ink.a);
}
