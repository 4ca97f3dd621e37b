#version 450
// Writes the values to be gridded into the samples' records, or into an array of their own.
#include "shaders/raster/raster.h"

layout(local_size_x = raster_workgroup) in;
layout(constant_id = 0) const bool is_term = false;
layout(push_constant) uniform Block { SelectParameters parameters; };
layout(binding = 0) buffer Records { uvec2 half_records[]; };
// The datum and the number one, each weighted and turned to the centre of the w-screens.
layout(binding = 1) uniform samplerBuffer measured;
layout(binding = 2) uniform samplerBuffer prediction;
layout(binding = 3) uniform usamplerBuffer taylor_weights;  // The bits of floats.

void main() {
  int index = int(gl_GlobalInvocationID.x);
  if (index >= parameters.count) return;
  vec4 both = texelFetch(measured, index);
  vec2 value = parameters.source == select_ones ? both.zw : both.xy;
  if (parameters.source == select_zeros) value = vec2(0);
  if (parameters.subtracts != 0) {
    // Weights can be tiny, and their squares would underflow.
    float scale = max(max(abs(both.z), abs(both.w)), 1e-30);
    value -= scale * length(both.zw / scale) * texelFetch(prediction, index).xy;
  }
  int place = parameters.bare != 0 ? index : 2 * index + 1;
  if (is_term) {
    float x = uintBitsToFloat(texelFetch(taylor_weights, index).x);
    value *= parameters.factor;
    for (int i = 0; i < parameters.power; ++i) value *= x;
    if (parameters.adds != 0) value += uintBitsToFloat(half_records[place]);
  }
  half_records[place] = floatBitsToUint(value);
}
