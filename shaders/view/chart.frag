#version 450
// A small table of values from 0 to 1, in a colour map. Places are in cells.
#include "shaders/view/view.h"

layout(binding = 0) readonly buffer Shades { float shades[]; };
layout(binding = 1) uniform sampler1DArray palettes;
layout(push_constant) uniform Constants {
  ivec2 size;
  int palette;
};
layout(location = 0) in vec2 place;
layout(location = 1) in vec4 colour;
layout(location = 0) out vec4 result;

void main() {
  const ivec2 cell = clamp(ivec2(place), ivec2(0), size - 1);
  const int shade = clamp(int(shades[cell.y * size.x + cell.x] * palette_steps), 0, palette_steps - 1);
  result = vec4(texelFetch(palettes, ivec2(shade, palette), 0).rgb, colour.a);
}
