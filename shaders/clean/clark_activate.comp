#version 450

// Starts a round: judges the list's peak, and makes the brightest listed pixels active.

#include "shaders/clean/clark.h"
#include "shaders/clean/peak.glsl"
#include "shaders/clean/pixel_list.glsl"

layout(local_size_x = list_invocations) in;
layout(push_constant) uniform Push { RoundParameters parameters; };
layout(binding = 0) buffer State { MinorState state; };
layout(binding = 1) writeonly buffer Round {
  RoundState round_state;
  PixelValue active_list[];
};
layout(binding = 2) uniform usamplerBuffer list;

shared int counts[list_bins];
shared int bins_that_fit;
shared int active_pixels;

Peak peak_of_list(int listed) {
  Peak own = no_peak;
  for (int i = int(gl_LocalInvocationIndex); i < listed; i += list_invocations) {
    PixelValue pixel = fetch_pixel(list, i);
    own = higher(own, peak_at(position_of(pixel), pixel.value));
  }
  prepare_workgroup_peak();
  return workgroup_peak(own, 0);
}

/// How many bins down from the peak hold no more pixels than can be active.
int count_bins_that_fit(int listed, Peak peak) {
  int first = int(gl_LocalInvocationIndex);
  for (int bin = first; bin < list_bins; bin += list_invocations) counts[bin] = 0;
  barrier();
  for (int i = first; i < listed; i += list_invocations) {
    uint magnitude = magnitude_of(fetch_pixel(list, i).value);
    uint bin = (peak.magnitude - magnitude) >> bin_shift;
    if (bin < list_bins) atomicAdd(counts[bin], 1);
  }
  barrier();
  if (first == 0) {
    int bins = listed <= max_active ? list_bins : 0;
    for (int total = 0; bins < list_bins; ++bins) {
      total += counts[bins];
      if (total > max_active) break;
    }
    bins_that_fit = bins;
    active_pixels = 0;
  }
  barrier();
  return bins_that_fit;
}

void main() {
  MinorState now = state;
  int listed = now.status == status_running ? parameters.listed : 0;
  Peak peak = peak_of_list(listed);
  if (now.status == status_running) now.status = status_at(peak, now, parameters.limits);
  if (now.status == status_running && now.logged + max_active > max_listed) {
    now.status = status_log_full;
  }
  if (now.status != status_running) listed = 0;

  // When even the first bin is too full, the peak alone is active.
  int bins = count_bins_that_fit(listed, peak);
  uint depth = min(uint(max((bins << bin_shift) - 1, 0)), peak.magnitude);
  uint floor_magnitude = max(peak.magnitude - depth, parameters.limits.floor_magnitude);
  for (int i = int(gl_LocalInvocationIndex); i < listed; i += list_invocations) {
    PixelValue pixel = fetch_pixel(list, i);
    bool bright = bins > 0 && magnitude_of(pixel.value) >= peak.magnitude - depth;
    if (bright || position_of(pixel) == position_of(peak)) {
      active_list[atomicAdd(active_pixels, 1)] = pixel;
    }
  }
  barrier();
  if (gl_LocalInvocationIndex != 0) return;
  round_state = RoundState(active_pixels, floor_magnitude, now.logged);
  state.status = now.status;
  if (listed > 0) state.lowest_peak = min(now.lowest_peak, abs(value_of(peak)));
}
