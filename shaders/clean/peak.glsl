#include "shaders/shared/magnitude.glsl"

const Peak no_peak = Peak(0u, ~0u);

Peak peak_at(ivec2 position, float value) {
  uint pixel = uint(position.y << coordinate_bits | position.x);
  return Peak(magnitude_of(value), pixel << 2 | floatBitsToUint(value) >> 31 << 1);
}

ivec2 position_of(Peak peak) {
  return ivec2(peak.tag >> 2 & (1u << coordinate_bits) - 1u, peak.tag >> 2 + coordinate_bits);
}

float value_of(Peak peak) {
  return uintBitsToFloat(peak.magnitude | peak.tag >> 1 << 31);
}

Peak higher(Peak a, Peak b) {
  uint magnitude = max(a.magnitude, b.magnitude);
  return Peak(magnitude, min(a.magnitude == magnitude ? a.tag : ~0u,
                             b.magnitude == magnitude ? b.tag : ~0u));
}

// Calls take turns between two slots, so that clearing one for the next call needs no barrier.
shared Peak peak_slots[2];

void prepare_workgroup_peak() {
  if (gl_LocalInvocationIndex == 0) peak_slots[0] = no_peak;
  barrier();
}

/// The highest of all the invocations' peaks. `call` counts from 0.
Peak workgroup_peak(Peak own, int call) {
  int slot = call & 1;
  atomicMax(peak_slots[slot].magnitude, own.magnitude);
  barrier();
  uint magnitude = peak_slots[slot].magnitude;
  if (own.magnitude == magnitude) atomicMin(peak_slots[slot].tag, own.tag);
  if (gl_LocalInvocationIndex == 0) peak_slots[1 - slot] = no_peak;
  barrier();
  return Peak(magnitude, peak_slots[slot].tag);
}

/// Whether a component may be taken at this peak, and if not, why.
int status_at(Peak peak, MinorState state, MinorLimits limits) {
  if (peak.magnitude >= infinite_magnitude) return status_diverged;
  if (abs(value_of(peak)) / divergent_growth > state.lowest_peak) return status_diverged;
  if (peak.magnitude < limits.floor_magnitude) return status_below_floor;
  if (state.components >= limits.max_components) return status_component_limit;
  return status_running;
}
