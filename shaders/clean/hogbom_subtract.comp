#version 450

// Subtracts a trial's components from the whole residual, one after another, and finds the first at
// whose turn some other pixel was the peak. Or it adds back those that are withdrawn. Each
// invocation then puts forward the brightest pixel of each of its four columns.

#define SCAN_WRITES_IMAGE
#include "shaders/backend/pixel_scan.glsl"
#define STATE_BINDING 3
#include "shaders/clean/state.glsl"
#include "shaders/clean/peak.glsl"
#include "shaders/clean/pixel_list.glsl"

layout(push_constant) uniform Push { HogbomSubtractParameters parameters; };
layout(binding = 4) writeonly buffer Candidates { Peak candidates[]; };
layout(binding = 5) uniform usamplerBuffer component_log;
#define PSF_BINDING 6
#include "shaders/clean/psf.glsl"

void main() {
  if (state.status != status_running || gl_GlobalInvocationID.y >= parameters.band.rows) return;
  int first = state.logged;
  int end = state.trial.end;
  bool withdrawn = state.trial.withdrawn != 0;
  Row row = scan_row(parameters.band);
  int first_wrong = end;
  vec4 best = vec4(0);
  ivec4 best_x = ivec4(first_x(row));
  for (int x = first_x(row); x < row.end; x += scan_step) {
    // Rounded just as in active_pixels.glsl.
    precise vec4 values = image[quad_at(row, x)];
    bvec4 searched = admitted(row, x);
    uvec4 magnitude_bits = mix(uvec4(0), uvec4(0x7fffffffu), searched);
    uvec4 positions = packed_position(ivec2(x, row.y)) + uvec4(0, 1, 2, 3);
    for (int i = first; i < end; ++i) {
      PixelValue component = fetch_pixel(component_log, i);
      uvec4 wins_tie = uvec4(lessThan(positions, uvec4(packed_position(position_of(component)))));
      uvec4 rivals = (floatBitsToUint(values) & magnitude_bits) + wins_tie;
      uint rival = max(max(rivals.x, rivals.y), max(rivals.z, rivals.w));
      first_wrong = min(first_wrong, rival > component.peak_magnitude ? i : end);
      vec4 response = psf_quad_at(parameters.psf, ivec2(x, row.y) - position_of(component));
      values -= (withdrawn ? -component.value : component.value) * response;
    }
    image[quad_at(row, x)] = mix(vec4(0), values, on_sky(row, x));
    bvec4 brighter = greaterThan(floatBitsToUint(values) & magnitude_bits, magnitude_of(best));
    best = mix(best, values, brighter);
    best_x = mix(best_x, ivec4(x), brighter);
  }
  if (first_wrong < end && !withdrawn) atomicMin(state.trial.first_wrong, first_wrong);

  int first_entry = row.y * candidates_a_row + 4 * int(gl_LocalInvocationID.x);
  for (int i = 0; i < 4; ++i) {
    candidates[first_entry + i] = peak_at(ivec2(best_x[i] + i, row.y), best[i]);
    count_magnitude(magnitude_of(best[i]), state.top_magnitude);
  }
}
