#version 450
// The transpose of sum.comp: an invocation sums its group's image for each channel of one run.
#include "shaders/idg/subgrid.glsl"

layout(constant_id = 1) const int longest_run = 1;
// So many rows of quads at a time share their fringes along v.
const int rows = 4;

layout(binding = 0) uniform samplerBuffer depths_and_tapers;
layout(binding = 1) uniform usamplerBuffer runs;
layout(binding = 2) uniform samplerBuffer images;
layout(binding = 3) writeonly buffer Values { vec2 values[]; };
layout(push_constant) uniform Parameters { int run_count; };

void main() {
  int run = min(int(gl_GlobalInvocationID.x), run_count - 1);
  uvec4 start_words = texelFetch(runs, 2 * run);
  uvec4 step_words = texelFetch(runs, 2 * run + 1);
  vec3 start = uintBitsToFloat(start_words.xyz);
  vec3 stride = uintBitsToFloat(step_words.xyz);
  int image = int(step_words.w / uint(idg_run_counts)) * quads;

  vec2 totals[longest_run];
  [[unroll]] for (int channel = 0; channel < longest_run; ++channel) totals[channel] = vec2(0);
  [[dont_unroll]] for (int row = 0; row < half_side; row += rows) {
    vec2 start_u[rows];
    vec2 step_u[rows];
    [[unroll]] for (int i = 0; i < rows; ++i) {
      start_u[i] = turned_back(start.x * place_of(row + i));
      step_u[i] = turned_back(stride.x * place_of(row + i));
    }
    [[dont_unroll]] for (int j = 0; j < half_side; ++j) {
      vec2 start_v = turned_back(start.y * place_of(j));
      vec2 step_v = turned_back(stride.y * place_of(j));
      [[unroll]] for (int i = 0; i < rows; ++i) {
        int quad = (row + i) * half_side + j;
        float depth = texelFetch(depths_and_tapers, quad).x;
        Quad pixels = Quad(texelFetch(images, 2 * (image + quad)),
                           texelFetch(images, 2 * (image + quad) + 1));
        Quad terms = times(pixels, mirrored(start_u[i], start_v, turned_back(start.z * depth)));
        Quad steps = mirrored(step_u[i], step_v, turned_back(stride.z * depth));
        [[unroll]] for (int channel = 0; channel < longest_run; ++channel) {
          totals[channel] += vec2(dot(terms.real, vec4(1)), dot(terms.imag, vec4(1)));
          terms = times(terms, steps);
        }
      }
    }
  }
  int count = run == int(gl_GlobalInvocationID.x) ? int(step_words.w % uint(idg_run_counts)) : 0;
  [[unroll]] for (int channel = 0; channel < longest_run; ++channel) {
    if (channel < count) values[int(start_words.w) + channel] = totals[channel];
  }
}
