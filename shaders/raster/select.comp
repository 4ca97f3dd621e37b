#version 450
// Writes the values to be gridded into the samples' records, or into an array of their own.
#include "shaders/raster/raster.h"

layout(local_size_x = raster_workgroup) in;
layout(push_constant) uniform Block { SelectParameters parameters; };
layout(binding = 0) buffer Records { uvec2 half_records[]; };
// The datum and the number one, each weighted and turned to the centre of the w-screens.
layout(binding = 1) uniform samplerBuffer measured;
layout(binding = 2) uniform samplerBuffer prediction;

void main() {
  int index = int(gl_GlobalInvocationID.x);
  if (index >= parameters.count) return;
  vec4 both = texelFetch(measured, index);
  vec2 value = parameters.which == select_ones ? both.zw : both.xy;
  if (parameters.which == select_residual) {
    // Weights can be tiny, and their squares would underflow.
    float scale = max(max(abs(both.z), abs(both.w)), 1e-30);
    value -= scale * length(both.zw / scale) * texelFetch(prediction, index).xy;
  }
  half_records[parameters.bare != 0 ? index : 2 * index + 1] = floatBitsToUint(value);
}
