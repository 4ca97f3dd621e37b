#version 450
#extension GL_EXT_control_flow_attributes : require

// Cleans the active pixels, which one workgroup holds in registers for the whole round. A pixel
// that is hit many times makes one entry in the log, and entries are in order of first hit, so that
// sums over the log repeat exactly.

#include "shaders/clean/clark.h"
#include "shaders/clean/peak.glsl"

layout(local_size_x = active_invocations) in;
layout(push_constant) uniform Push { RoundParameters parameters; };
layout(binding = 0) buffer State { MinorState state; };
layout(binding = 1) readonly buffer Round {
  RoundState round_state;
  PixelValue active_list[];
};
layout(binding = 2) writeonly buffer Log { PixelValue component_log[]; };
#define PSF_BINDING 3
#include "shaders/clean/psf.glsl"

const int not_logged = -1;
/// Beyond the reach of the PSF, so that the residual there stays zero.
const ivec2 nowhere = ivec2(1 << 20);

ivec2 positions[active_per_invocation];
float residuals[active_per_invocation];
float fluxes[active_per_invocation];
int log_entries[active_per_invocation];

void load_active_pixels() {
  int count = round_state.active_pixels;
  [[unroll]] for (int k = 0; k < active_per_invocation; ++k) {
    int index = k * active_invocations + int(gl_LocalInvocationIndex);
    PixelValue pixel = active_list[index];
    positions[k] = index < count ? ivec2(pixel.x, pixel.y) : nowhere;
    residuals[k] = index < count ? pixel.value : 0.0;
    fluxes[k] = 0.0;
    log_entries[k] = not_logged;
  }
}

/// The tag's last bit says that the pixel is not in the log yet.
Peak own_peak() {
  Peak own = no_peak;
  [[unroll]] for (int k = 0; k < active_per_invocation; ++k) {
    Peak peak = peak_at(positions[k], residuals[k]);
    peak.tag |= uint(log_entries[k] == not_logged);
    own = higher(own, peak);
  }
  return own;
}

void subtract(ivec2 position, float flux, int next_log_entry) {
  [[unroll]] for (int k = 0; k < active_per_invocation; ++k) {
    residuals[k] -= flux * psf_at(parameters.psf, positions[k] - position);
    bool hit = positions[k] == position;
    fluxes[k] += hit ? flux : 0.0;
    log_entries[k] = hit && log_entries[k] == not_logged ? next_log_entry : log_entries[k];
  }
}

void main() {
  MinorState now = state;
  MinorLimits limits = parameters.limits;
  limits.floor_magnitude = round_state.floor_magnitude;
  load_active_pixels();
  prepare_workgroup_peak();

  // Whatever ends the round, the next one judges the whole list and sets the status.
  int iterations = now.status == status_running ? max_iterations_a_round : 0;
  for (int i = 0; i < iterations; ++i) {
    Peak peak = workgroup_peak(own_peak(), i);
    if (status_at(peak, now, limits) != status_running) break;
    subtract(position_of(peak), limits.gain * value_of(peak), now.logged);
    now.logged += int(peak.tag & 1u);
    now.components += 1;
    now.lowest_peak = min(now.lowest_peak, abs(value_of(peak)));
  }

  [[unroll]] for (int k = 0; k < active_per_invocation; ++k) {
    if (log_entries[k] == not_logged) continue;
    component_log[log_entries[k]] = PixelValue(positions[k].x, positions[k].y, fluxes[k], 0);
  }
  if (gl_LocalInvocationIndex == 0) state = now;
}
