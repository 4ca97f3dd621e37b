// Sums a sprite's samples into this pixel's cells of up to four planes. Blending adds the sprites.
#ifndef OPENGL
#extension GL_KHR_shader_subgroup_quad : require
#endif
#include "shaders/raster/lookup.glsl"

layout(location = 0) flat in uvec4 run;
layout(location = 0) out vec4 cells[2 * PLANES];

vec4 sums[2 * PLANES];

// `row` is a sample's value times its two taps along v.
void add(vec4 row, vec2 along_u, vec4 weights) {
  [[unroll]] for (int i = 0; i < 2 * PLANES; ++i) sums[i] += row * (along_u[i % 2] * weights[i / 2]);
}

#ifdef OPENGL
// Few OpenGL drivers have quad operations, so each fragment looks up every sample for itself.
void main() {
  ivec2 pixel = ivec2(gl_FragCoord.xy) - pixel_of(run.x);
  int index = int(run.y);
  [[unroll]] for (int i = 0; i < 2 * PLANES; ++i) sums[i] = vec4(0);
  do {
    uvec4 record = texelFetch(records, index);
    add(uintBitsToFloat(record.zwzw) * taps(record.x, pixel.x).xxyy, taps(record.y, pixel.y).xy,
        plane_weights(record, slab_of(run.x)));
  } while (++index < int(run.y + run.z));
  [[unroll]] for (int i = 0; i < 2 * PLANES; ++i) cells[i] = sums[i];
}
#else
#include "shaders/raster/quad.glsl"

void main() {
  QuadPlace quad = place_in_quad(run.x);
  int slab = slab_of(run.x);
  int first = int(run.y);
  int end = first + int(run.z);

  [[unroll]] for (int i = 0; i < 2 * PLANES; ++i) sums[i] = vec4(0);
  do {
    uvec4 record = texelFetch(records, min(first + quad.lane, end - 1));
    vec2 value = select(first + quad.lane < end, uintBitsToFloat(record.zw), vec2(0));
    vec4 weights = plane_weights(record, slab);
    vec4 along_v = quad_taps(record.x, quad.corner.x, quad.second.x);
    vec4 along_u = quad_taps(record.y, quad.corner.y, quad.second.y);
    vec4 own = value.xyxy * along_v.xxyy;
    vec4 other = value.xyxy * along_v.zzww;

    add(own, along_u.xy, weights);
    add(subgroupQuadSwapHorizontal(other), subgroupQuadSwapHorizontal(along_u.xy),
        subgroupQuadSwapHorizontal(weights));
    add(subgroupQuadSwapVertical(own), subgroupQuadSwapVertical(along_u.zw),
        subgroupQuadSwapVertical(weights));
    add(subgroupQuadSwapDiagonal(other), subgroupQuadSwapDiagonal(along_u.zw),
        subgroupQuadSwapDiagonal(weights));
    first += 4;
  } while (first < end);
  [[unroll]] for (int i = 0; i < 2 * PLANES; ++i) cells[i] = sums[i];
}
#endif
