#version 450

// Takes the highest of the workgroups' peaks as the next component, or stops.

#include "shaders/clean/list.glsl"

layout(binding = 3) buffer Fluxes { float fluxes[]; };

void main() {
  MinorState before = state;
  // Every invocation has read the state before one of them writes it.
  memoryBarrierBuffer();
  prepare_workgroup_peak();
  Peak own = no_peak;
  int groups = (parameters.size + list_invocations - 1) / list_invocations;
  for (uint i = gl_LocalInvocationIndex; i < groups; i += list_invocations) {
    own = higher(own, peaks[i]);
  }
  Peak peak = workgroup_peak(own, 0);
  if (before.status != status_running) return;

  MinorLimits limits = parameters.limits;
  if (before.components == 0) limits.floor_magnitude = 0;
  int status = status_at(peak, before, limits);
  bool negative = negatives == negatives_stop && value_of(peak) < 0 && before.components > 0;
  if (status == status_running && negative) status = status_below_floor;
  int entry = position_of(peak).x;
  if (gl_LocalInvocationIndex == 0) {
    state = MinorState(status, before.components + int(status == status_running), 0,
                       min(before.lowest_peak, abs(value_of(peak))));
    newest_entry = entry;
  }
  if (status != status_running) return;
  for (int plane = int(gl_LocalInvocationIndex); plane < members * products;
       plane += list_invocations) {
    float flux = combined(peak_rows + plane / products, plane % products, entry);
    newest_fluxes[plane] = flux;
    fluxes[plane * parameters.size + entry] += flux;
  }
}
