#version 450
#extension GL_EXT_control_flow_attributes : require

// Subtracts the last round's components from every listed pixel, and counts those by magnitude.

#include "shaders/clean/clark.h"
#include "shaders/clean/pixel_list.glsl"
#define STATE_BINDING 0
#include "shaders/clean/state.glsl"

layout(local_size_x = list_invocations) in;
layout(constant_id = 1) const int per_invocation = 1;
layout(push_constant) uniform Push { RoundParameters parameters; };
layout(binding = 1) buffer List { PixelValue list[]; };
layout(binding = 2) uniform usamplerBuffer component_log;
#define PSF_BINDING 3
#include "shaders/clean/psf.glsl"

void main() {
  int listed = state.status == status_running ? state.candidates : 0;
  int first = state.first_logged;
  int end = state.logged;
  uint top = state.top_magnitude;
  PsfWindow psf = parameters.large_patch;
  if (state.small_patch_serves != 0) psf = parameters.small_patch;
  const int per_workgroup = list_invocations * per_invocation;
  for (int own = int(gl_WorkGroupID.x) * per_workgroup + int(gl_LocalInvocationIndex); own < listed;
       own += int(gl_NumWorkGroups.x) * per_workgroup) {
    PixelValue pixels[per_invocation];
    [[unroll]] for (int k = 0; k < per_invocation; ++k) {
      int entry = own + k * list_invocations;
      pixels[k] = list[entry < listed ? entry : own];
    }
    for (int i = first; i < end; ++i) {
      PixelValue component = fetch_pixel(component_log, i);
      [[unroll]] for (int k = 0; k < per_invocation; ++k) {
        ivec2 offset = position_of(pixels[k]) - position_of(component);
        pixels[k].value -= component.value * psf_at(psf, offset);
      }
    }
    [[unroll]] for (int k = 0; k < per_invocation; ++k) {
      int entry = own + k * list_invocations;
      if (entry >= listed) continue;
      list[entry].value = pixels[k].value;
      count_magnitude(magnitude_of(pixels[k].value), top);
    }
  }
}
