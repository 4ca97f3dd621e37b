#version 450
// Lays the rasterizer's kernel texture out as an image, with a row for each cell of a sprite.

layout(local_size_x = 64) in;
layout(binding = 0) uniform sampler1DArray kernel;
layout(binding = 1) writeonly buffer Rows { float rows[]; };

void main() {
  ivec2 place = ivec2(gl_GlobalInvocationID.xy);
  // Layer 0 is for the pixel before the sprite, and each layer starts with its own two cells.
  ivec2 texel = ivec2(min(place.x, textureSize(kernel, 0).x - 1), place.y / 2 + 1);
  rows[place.y * gl_NumWorkGroups.x * 64 + place.x] = texelFetch(kernel, texel, 0)[place.y % 2];
}
