#version 450
// The adjoint of the sprites: each invocation gathers one sample from the canvas.
#include "shaders/raster/lookup.glsl"

layout(local_size_x = raster_workgroup) in;
layout(binding = 3) uniform usamplerBuffer addresses;
layout(binding = 4) uniform sampler2DArray canvas;
layout(binding = 5) buffer Prediction { vec2 prediction[]; };

void main() {
  int index = parameters.begin + int(gl_GlobalInvocationID.x);
  if (index >= parameters.end) return;
  uvec4 record = texelFetch(records, index);
  uint address = texelFetch(addresses, index).x;
  ivec2 skipped = ivec2((record.xy >> half_w_bits) * bin_pixels >> place_bits);
  ivec2 corner = pixel_of(address) + skipped;

  vec2 along_v[kernel_pixels];
  vec2 along_u[kernel_pixels];
  [[unroll]] for (int i = 0; i < kernel_pixels; ++i) {
    along_v[i] = taps(record.x, skipped.x + i);
    along_u[i] = taps(record.y, skipped.y + i);
  }
  vec4 weights = plane_weights(record, slab_of(address));

  vec4 sum = vec4(0);
  int slot = parameters.first_slot;
  do {
    vec4 plane = vec4(0);
    [[unroll]] for (int i = 0; i < 2 * kernel_pixels; ++i) {
      vec4 row = vec4(0);
      [[unroll]] for (int x = 0; x < kernel_pixels; ++x) {
        row += along_v[x].xxyy * texelFetch(canvas, ivec3(corner + ivec2(x, i / 2), 2 * slot + i % 2), 0);
      }
      plane += along_u[i / 2][i % 2] * row;
    }
    sum += weights[slot] * plane;
  } while (++slot < parameters.end_slot);
  prediction[index] += vec2(sum.x + sum.z, -sum.y - sum.w);
}
