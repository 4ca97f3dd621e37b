#version 450

// Settles how far down the list reaches, how far down it may be cleaned, and with which patch.

#define STATE_BINDING 0
#include "shaders/clean/clark_select.glsl"

const int invocations = list_invocations;
layout(local_size_x = invocations) in;
#include "shaders/clean/level.glsl"

void main() {
  uint peak = state.top_magnitude;
  uint lowest = lowest_that_fits(parameters.capacity, peak);
  if (gl_LocalInvocationIndex != 0) return;
  if (peak < state.floor_magnitude) state.status = status_below_floor;
  if (peak >= infinite_magnitude) state.status = status_diverged;
  if (state.status != status_running) return;

  // If too many pixels are level with the peak, a choice among them would not repeat.
  uint listed = max(lowest, wanted_magnitude());
  state.list_magnitude = listed;
  // Below the exterior sidelobe of the peak, what the patch leaves out is as large as the pixels.
  uint floor_magnitude = max(max(state.floor_magnitude, min(listed, peak)),
                             magnitude_of(patch_error(state.large_sidelobe, peak)));
  state.floor_magnitude = floor_magnitude;
  float small_error = patch_error(state.small_sidelobe, peak);
  state.small_patch_serves = int(magnitude_of(small_patch_margin * small_error) < floor_magnitude);
}
