#version 450
#extension GL_EXT_control_flow_attributes : require

// Accepts the last trial's components up to the first wrong one, and withdraws the rest. If there
// are none, it makes the next trial by cleaning the brightest candidates. The first component of a
// trial is always right, and only its peak can end the cycle.

#define STATE_BINDING 0
#include "shaders/clean/state.glsl"

layout(push_constant) uniform Push { HogbomIterateParameters parameters; };
layout(binding = 1) readonly buffer Candidates { Peak candidates[]; };
layout(binding = 2) buffer Log { PixelValue component_log[]; };
#define PSF_BINDING 3
#include "shaders/clean/active_pixels.glsl"

Peak candidate(int entry) {
  return candidates[entry];
}

void judge_trial(inout MinorState now) {
  if (now.trial.withdrawn != 0) {
    now.trial = Trial(now.logged, now.logged, 0, now.trial.max_components);
    return;
  }
  int accepted = now.trial.first_wrong - now.logged;
  for (; now.logged < now.trial.first_wrong; ++now.logged) {
    float peak = uintBitsToFloat(component_log[now.logged].peak_magnitude);
    now.lowest_peak = min(now.lowest_peak, peak);
  }
  now.components += accepted;
  now.trial.withdrawn = int(now.logged < now.trial.end);
  // A wrong component costs twice, so trials grow only while they succeed.
  int allowed = now.trial.max_components;
  if (accepted == allowed) allowed += (allowed + 1) / 2;
  if (now.trial.withdrawn != 0) allowed = max(accepted, (allowed + 1) / 2);
  now.trial.max_components = min(allowed, parameters.longest_trial);
}

void main() {
  MinorState now = state;
  if (now.status != status_running) return;
  judge_trial(now);
  uint active_floor = choose_active(now);
  load_active_pixels();

  int allowed = now.trial.withdrawn != 0 ? 0 : now.trial.max_components;
  if (now.logged + allowed > max_listed) {
    now.status = status_log_full;
    allowed = 0;
  }
  MinorState ahead = now;
  for (int i = 0; i < allowed; ++i) {
    Peak peak = active_peak();
    int status = status_at(peak, ahead, parameters.limits.max_components);
    if (i == 0) now.status = status;
    if (status != status_running || (i > 0 && magnitude_of(peak) < active_floor)) break;
    ivec2 position = position_of(peak);
    float flux = parameters.limits.gain * value_of(peak);
    subtract_from_active(parameters.psf, position, flux);
    count_component(peak, ahead);
    if (gl_LocalInvocationIndex == 0) {
      component_log[now.trial.end] = PixelValue(position.x, position.y, flux, magnitude_of(peak));
    }
    now.trial.first_wrong = ++now.trial.end;
  }
  if (gl_LocalInvocationIndex == 0) state = now;
}
