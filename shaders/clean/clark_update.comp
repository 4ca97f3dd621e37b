#version 450
#extension GL_EXT_control_flow_attributes : require

// Ends a round: subtracts its components from every listed pixel.

#include "shaders/clean/clark.h"
#include "shaders/clean/pixel_list.glsl"

layout(local_size_x = list_invocations) in;
layout(push_constant) uniform Push { RoundParameters parameters; };
layout(binding = 0) readonly buffer State { MinorState state; };
layout(binding = 1) readonly buffer Round { RoundState round_state; };
layout(binding = 2) buffer List { PixelValue list[]; };
layout(binding = 3) uniform usamplerBuffer component_log;
#define PSF_BINDING 4
#include "shaders/clean/psf.glsl"

int index_of(int k) {
  return (int(gl_WorkGroupID.x) * updated_per_invocation + k) * list_invocations +
         int(gl_LocalInvocationIndex);
}

void main() {
  int first = round_state.first_logged;
  int end = state.logged;
  PixelValue pixels[updated_per_invocation];
  [[unroll]] for (int k = 0; k < updated_per_invocation; ++k) {
    pixels[k] = list[min(index_of(k), parameters.listed - 1)];
  }
  for (int i = first; i < end; ++i) {
    PixelValue component = fetch_pixel(component_log, i);
    [[unroll]] for (int k = 0; k < updated_per_invocation; ++k) {
      ivec2 offset = position_of(pixels[k]) - position_of(component);
      pixels[k].value -= component.value * psf_at(parameters.psf, offset);
    }
  }
  [[unroll]] for (int k = 0; k < updated_per_invocation; ++k) {
    if (index_of(k) < parameters.listed) list[index_of(k)].value = pixels[k].value;
  }
}
