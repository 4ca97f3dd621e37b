#version 450
#extension GL_EXT_control_flow_attributes : require

// Cleans the brightest listed pixels. A pixel that is hit many times makes one entry in the log,
// and entries are in order of first hit, so that sums over the log repeat exactly.

#include "shaders/clean/clark.h"
#include "shaders/clean/pixel_list.glsl"
#define STATE_BINDING 0
#include "shaders/clean/state.glsl"

layout(push_constant) uniform Push { RoundParameters parameters; };
layout(binding = 1) uniform usamplerBuffer list;
layout(binding = 2) writeonly buffer Log { PixelValue component_log[]; };
#define PSF_BINDING 3
#include "shaders/clean/active_pixels.glsl"

const int not_logged = -1;

shared int logged;
float fluxes[per_invocation];
int log_entries[per_invocation];

Peak candidate(int entry) {
  PixelValue pixel = fetch_pixel(list, entry);
  return peak_at(position_of(pixel), pixel.value);
}

void note_flux(ivec2 position, float flux) {
  bool is_new = false;
  [[unroll]] for (int k = 0; k < per_invocation; ++k) {
    is_new = positions[k] == position ? log_entries[k] == not_logged : is_new;
  }
  int entry = not_logged;
  if (is_new) entry = atomicAdd(logged, 1);
  [[unroll]] for (int k = 0; k < per_invocation; ++k) {
    bool hit = positions[k] == position;
    fluxes[k] += hit ? flux : 0.0;
    log_entries[k] = hit ? max(log_entries[k], entry) : log_entries[k];
  }
}

void main() {
  MinorState now = state;
  if (now.status != status_running) return;
  if (gl_LocalInvocationIndex == 0) logged = now.logged;
  uint active_floor = choose_active(now);
  load_active_pixels();
  [[unroll]] for (int k = 0; k < per_invocation; ++k) {
    fluxes[k] = 0.0;
    log_entries[k] = not_logged;
  }

  PsfWindow psf = parameters.large_patch;
  if (now.small_patch_serves != 0) psf = parameters.small_patch;
  if (now.logged + active_capacity > max_listed) now.status = status_log_full;
  for (int i = 0; i < max_round_components && now.status == status_running; ++i) {
    Peak peak = active_peak();
    if (i > 0 && magnitude_of(peak) < active_floor) break;
    now.status = status_at(peak, now, parameters.limits.max_components);
    if (now.status != status_running) break;
    float flux = parameters.limits.gain * value_of(peak);
    subtract_from_active(psf, position_of(peak), flux);
    note_flux(position_of(peak), flux);
    count_component(peak, now);
  }

  [[unroll]] for (int k = 0; k < per_invocation; ++k) {
    if (log_entries[k] == not_logged) continue;
    component_log[log_entries[k]] = PixelValue(positions[k].x, positions[k].y, fluxes[k], 0);
  }
  barrier();
  now.first_logged = now.logged;
  now.logged = logged;
  if (gl_LocalInvocationIndex == 0) state = now;
}
