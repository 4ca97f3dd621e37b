// The start of every shader that takes components in a loop. It is one workgroup, as each component
// depends on the one before. Specialization constant 0 is the shader's own.

#include "shaders/clean/peak.glsl"

layout(local_size_x_id = 1) in;
layout(constant_id = 2) const int invocations = 64;
layout(constant_id = 3) const int per_invocation = 1;
const int active_capacity = invocations * per_invocation;

#include "shaders/clean/level.glsl"

/// The shader defines it.
Peak candidate(int entry);

shared int active_entries[active_capacity];
shared int active_count;
// Calls take turns between two slots, so that clearing one for the next call needs no barrier.
shared Peak peak_slots[2];
int peak_slot = 0;

/// The highest of all the invocations' peaks.
Peak workgroup_peak(Peak own) {
  int slot = peak_slot;
  peak_slot = 1 - slot;
  atomicMax(peak_slots[slot].key, own.key);
  barrier();
  uint key = peak_slots[slot].key;
  if (own.key == key) atomicMin(peak_slots[slot].tag, own.tag);
  if (gl_LocalInvocationIndex == 0) peak_slots[peak_slot] = no_peak;
  barrier();
  return Peak(key, peak_slots[slot].tag);
}

/// Makes the brightest candidates active, in an order that nothing may depend on. Returns the
/// magnitude below which only a look at all the candidates can tell how to go on.
uint choose_active(inout MinorState now) {
  if (gl_LocalInvocationIndex == 0) {
    active_count = 0;
    peak_slots[0] = no_peak;
  }
  uint lowest = lowest_that_fits(active_capacity, now.top_magnitude);
  Peak own = no_peak;
  int own_entry = -1;
  for (int entry = int(gl_LocalInvocationIndex); entry < now.candidates; entry += invocations) {
    Peak one = candidate(entry);
    own = higher(own, one);
    own_entry = own == one ? entry : own_entry;
    if (magnitude_of(one) >= lowest) active_entries[atomicAdd(active_count, 1)] = entry;
  }
  Peak peak = workgroup_peak(own);
  // When even the first bin is too full, the peak alone is active.
  if (magnitude_of(peak) < lowest && own == peak && own_entry >= 0) {
    active_entries[0] = own_entry;
    active_count = 1;
  }
  barrier();
  now.top_magnitude = magnitude_of(peak) + octave / 2;
  if (active_count == now.candidates) return 0;
  return max(min(lowest, magnitude_of(peak)), now.floor_magnitude);
}

/// The candidate that this invocation holds in place `k`, or −1.
int active_entry(int k) {
  int index = k * invocations + int(gl_LocalInvocationIndex);
  return index < active_count ? active_entries[index] : -1;
}

/// Whether a component may be taken at this peak, and if not, why.
int status_at(Peak peak, MinorState now, int max_components) {
  if (magnitude_of(peak) >= infinite_magnitude) return status_diverged;
  if (abs(value_of(peak)) / divergent_growth > now.lowest_peak) return status_diverged;
  if (magnitude_of(peak) < now.floor_magnitude) return status_below_floor;
  if (now.components >= max_components) return status_component_limit;
  return status_running;
}

void count_component(Peak peak, inout MinorState now) {
  now.components += 1;
  now.lowest_peak = min(now.lowest_peak, abs(value_of(peak)));
}
