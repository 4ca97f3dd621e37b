// As splat.glsl, for several polarisation products. They share the sprite and its look-ups, and the
// attachments hold the planes of one product after another.
#extension GL_KHR_shader_subgroup_quad : require
#include "shaders/raster/lookup.glsl"
#include "shaders/raster/quad.glsl"

layout(constant_id = 7) const int products = 2;
const int planes = SLOTS / products;

// The first product's values are in the records.
layout(binding = 3) uniform samplerBuffer second_values;
layout(binding = 4) uniform samplerBuffer third_values;
layout(binding = 5) uniform samplerBuffer fourth_values;

layout(location = 0) flat in uvec4 run;
layout(location = 0) out vec4 cells[2 * SLOTS];

vec4 sums[2 * SLOTS];

// `low` and `high` hold two products' values each. `along_u` has a pair of taps for each plane.
void add(vec4 low, vec4 high, vec2 along_v, vec4 along_u) {
  vec2 values[4] = vec2[](low.xy, low.zw, high.xy, high.zw);
  [[unroll]] for (int i = 0; i < 2 * SLOTS; ++i)
    sums[i] += values[i / (2 * planes)].xyxy * (along_v * along_u[i % (2 * planes)]).xxyy;
}

void main() {
  QuadPlace quad = place_in_quad(run.x);
  int slab = slab_of(run.x);
  ivec4 shifts = ivec4(~parameters.bare_values) >> ivec4(0, 1, 2, 3) & 1;
  int first = int(run.y);
  int end = first + int(run.z);

  [[unroll]] for (int i = 0; i < 2 * SLOTS; ++i) sums[i] = vec4(0);
  do {
    int index = min(first + quad.lane, end - 1);
    uvec4 record = texelFetch(records, index);
    ivec4 at = (ivec4(index) << shifts) + parameters.value_offset;

    vec4 low = vec4(uintBitsToFloat(record.zw), texelFetch(second_values, at.y).xy);
    vec4 high = vec4(texelFetch(third_values, at.z).xy, texelFetch(fourth_values, at.w).xy);
    vec2 weights = select(first + quad.lane < end, plane_weights(record, slab).xy, vec2(0));
    vec4 along_v = quad_taps(record.x, quad.corner.x, quad.second.x);
    vec4 along_u = quad_taps(record.y, quad.corner.y, quad.second.y);
    vec4 own = along_u.xyxy * weights.xxyy;
    vec4 other = along_u.zwzw * weights.xxyy;

    add(low, high, along_v.xy, own);
    add(subgroupQuadSwapHorizontal(low), subgroupQuadSwapHorizontal(high),
        subgroupQuadSwapHorizontal(along_v.zw), subgroupQuadSwapHorizontal(own));
    add(subgroupQuadSwapVertical(low), subgroupQuadSwapVertical(high),
        subgroupQuadSwapVertical(along_v.xy), subgroupQuadSwapVertical(other));
    add(subgroupQuadSwapDiagonal(low), subgroupQuadSwapDiagonal(high),
        subgroupQuadSwapDiagonal(along_v.zw), subgroupQuadSwapDiagonal(other));
    first += 4;
  } while (first < end);
  [[unroll]] for (int i = 0; i < 2 * SLOTS; ++i) cells[i] = sums[i];
}
