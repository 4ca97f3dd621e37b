#version 450

// Takes the highest of the workgroups' peaks as the next component, or stops.

#include "shaders/clean/clean.h"
#include "shaders/clean/peak.glsl"

layout(local_size_x = list_invocations) in;
layout(push_constant) uniform Push { HogbomPickParameters parameters; };
layout(binding = 0) buffer State { MinorState state; };
layout(binding = 1) buffer Peaks {
  PixelValue newest;
  Peak peaks[];
};
layout(binding = 2) writeonly buffer Log { PixelValue component_log[]; };

void main() {
  prepare_workgroup_peak();
  Peak own = no_peak;
  for (uint i = gl_LocalInvocationIndex; i < parameters.groups; i += list_invocations) {
    own = higher(own, peaks[i]);
  }
  Peak peak = workgroup_peak(own, 0);
  if (gl_LocalInvocationIndex != 0 || state.status != status_running) return;

  state.status = status_at(peak, state, parameters.limits);
  if (state.status != status_running) return;
  ivec2 position = position_of(peak);
  newest = PixelValue(position.x, position.y, parameters.limits.gain * value_of(peak), 0);
  component_log[state.logged++] = newest;
  state.components += 1;
  state.lowest_peak = min(state.lowest_peak, abs(value_of(peak)));
}
