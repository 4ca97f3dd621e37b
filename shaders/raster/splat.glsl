// Sums a sprite's samples into this pixel's cells of up to four planes. Blending adds the sprites.
#include "shaders/raster/lookup.glsl"

layout(location = 0) flat in uvec4 run;
layout(location = 0) out vec4 cells[2 * PLANES];

void main() {
  ivec2 pixel = ivec2(gl_FragCoord.xy) - pixel_of(run.x);
  int slab = slab_of(run.x);
  int index = int(run.y);
  int end = gl_HelperInvocation ? 0 : index + int(run.z);

  vec4 sums[2 * PLANES];
  [[unroll]] for (int i = 0; i < 2 * PLANES; ++i) sums[i] = vec4(0);
  do {
    uvec4 record = texelFetch(records, index);
    vec2 along_v = taps(record.x, pixel.x);
    vec2 along_u = taps(record.y, pixel.y);
    vec4 weights = plane_weights(record, slab);
    vec4 row = uintBitsToFloat(record.zwzw) * along_v.xxyy;
    [[unroll]] for (int i = 0; i < 2 * PLANES; ++i) sums[i] += row * (along_u[i % 2] * weights[i / 2]);
  } while (++index < end);
  [[unroll]] for (int i = 0; i < 2 * PLANES; ++i) cells[i] = sums[i];
}
