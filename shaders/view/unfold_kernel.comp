#version 450
// Lays the rasterizer's kernel texture out as an image, with a row for each tap.

layout(local_size_x = 64) in;
layout(constant_id = 0) const int first_layer = 0;
layout(binding = 0) uniform sampler1DArray kernel;
layout(binding = 1) writeonly buffer Rows { float rows[]; };

void main() {
  ivec2 place = ivec2(gl_GlobalInvocationID.xy);
  ivec2 texel = ivec2(min(place.x, textureSize(kernel, 0).x - 1), first_layer + place.y);
  rows[place.y * gl_NumWorkGroups.x * 64 + place.x] = texelFetch(kernel, texel, 0).r;
}
