#version 450
// Sums each group's samples onto its own image. An invocation has a block of quads, which share
// their fringes along u and v, and takes a run's channels by Horner's rule.
#include "shaders/idg/subgrid.glsl"

layout(constant_id = 1) const int longest_run = 1;
layout(constant_id = 2) const int rows = 1;
layout(constant_id = 3) const int columns = 1;
const int block = rows * columns;

layout(binding = 0) uniform samplerBuffer depths_and_tapers;
layout(binding = 1) uniform usamplerBuffer runs;
layout(binding = 2) uniform samplerBuffer values;
layout(binding = 3) readonly buffer Groups { IdgGroup groups[]; };
layout(binding = 4) writeonly buffer Images { Quad images[]; };
layout(push_constant) uniform Parameters { int group_count; };

ivec2 corner;
float depths[block];

int quad_at(int k) {
  return (corner.x + k / columns) * half_side + corner.y + k % columns;
}

void find_fringes(vec3 uvw, out Quad fringes[block]) {
  vec2 along_v[columns];
  [[unroll]] for (int j = 0; j < columns; ++j) {
    along_v[j] = turned_back(uvw.y * place_of(corner.y + j));
  }
  [[unroll]] for (int i = 0; i < rows; ++i) {
    vec2 along_u = turned_back(uvw.x * place_of(corner.x + i));
    [[unroll]] for (int j = 0; j < columns; ++j) {
      int k = i * columns + j;
      fringes[k] = mirrored(along_u, along_v[j], turned_back(uvw.z * depths[k]));
    }
  }
}

void main() {
  int group = int(gl_GlobalInvocationID.x) / (quads / block);
  int own = int(gl_GlobalInvocationID.x) % (quads / block);
  if (group >= group_count) return;
  corner = ivec2(own / (half_side / columns) * rows, own % (half_side / columns) * columns);

  Quad totals[block];
  [[unroll]] for (int k = 0; k < block; ++k) {
    depths[k] = texelFetch(depths_and_tapers, quad_at(k)).x;
    totals[k] = repeated(vec2(0));
  }
  int run = groups[group].first_run;
  int end = groups[group].end_run;
  do {
    uvec4 start = texelFetch(runs, 2 * run);
    Quad sums[block];
    Quad fringes[block];
    if (longest_run == 1) {
      Quad value = repeated(texelFetch(values, int(start.w)).xy);
      [[unroll]] for (int k = 0; k < block; ++k) sums[k] = value;
    } else {
      uvec4 stride = texelFetch(runs, 2 * run + 1);
      find_fringes(uintBitsToFloat(stride.xyz), fringes);
      [[unroll]] for (int k = 0; k < block; ++k) sums[k] = repeated(vec2(0));
      int channel = int(stride.w % uint(idg_run_counts));
      do {
        Quad value = repeated(texelFetch(values, int(start.w) + --channel).xy);
        [[unroll]] for (int k = 0; k < block; ++k) {
          sums[k] = plus(times(sums[k], fringes[k]), value);
        }
      } while (channel > 0);
    }
    find_fringes(uintBitsToFloat(start.xyz), fringes);
    [[unroll]] for (int k = 0; k < block; ++k) {
      totals[k] = plus(totals[k], times(sums[k], fringes[k]));
    }
  } while (++run < end);
  [[unroll]] for (int k = 0; k < block; ++k) images[group * quads + quad_at(k)] = totals[k];
}
