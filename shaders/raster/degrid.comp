#version 450
// The adjoint of the sprites: each invocation gathers one sample from the canvas.
#include "shaders/raster/lookup.glsl"

layout(local_size_x = raster_workgroup) in;
layout(binding = 3) uniform usamplerBuffer addresses;
layout(binding = 4) uniform sampler2DArray canvas;
layout(binding = 5) buffer Prediction { vec2 prediction[]; };

vec2 along_v[kernel_pixels + 1];

// The weighted sum of the two rows of cells in row y of the kernel's pixels.
vec4 rows(ivec2 corner, int y, int slot, vec2 along_u) {
  vec4 even = vec4(0);
  vec4 odd = vec4(0);
  [[unroll]] for (int x = 0; x < kernel_pixels; ++x) {
    even += along_v[x].xxyy * texelFetch(canvas, ivec3(corner + ivec2(x, y), 2 * slot), 0);
    odd += along_v[x].xxyy * texelFetch(canvas, ivec3(corner + ivec2(x, y), 2 * slot + 1), 0);
  }
  return along_u.x * even + along_u.y * odd;
}

void main() {
  int index = parameters.begin + int(gl_GlobalInvocationID.x);
  if (index >= parameters.end) return;
  uvec4 record = texelFetch(records, index);
  uint address = texelFetch(addresses, index).x;
  ivec2 skipped = ivec2((record.xy >> half_w_bits) * bin_pixels >> place_bits);
  ivec2 corner = pixel_of(address) + skipped;

  vec2 along_u[kernel_pixels + 1];
  [[unroll]] for (int i = 0; i < kernel_pixels; i += 2) {
    vec4 v = taps(record.x, skipped.x + i);
    vec4 u = taps(record.y, skipped.y + i);
    along_v[i] = v.xy;
    along_v[i + 1] = v.zw;
    along_u[i] = u.xy;
    along_u[i + 1] = u.zw;
  }
  vec4 weights = plane_weights(record, slab_of(address));

  vec4 sum = vec4(0);
  int slot = parameters.first_slot;
  do {
    vec4 plane = vec4(0);
    // Unrolled, a wide kernel takes many seconds to compile.
    if (kernel_pixels <= 5) {
      [[unroll]] for (int y = 0; y < kernel_pixels; ++y) plane += rows(corner, y, slot, along_u[y]);
    } else {
      [[dont_unroll]] for (int y = 0; y < kernel_pixels; ++y) {
        plane += rows(corner, y, slot, along_u[y]);
      }
    }
    sum += weights[slot] * plane;
  } while (++slot < parameters.end_slot);
  prediction[index] += vec2(sum.x + sum.z, -sum.y - sum.w);
}
