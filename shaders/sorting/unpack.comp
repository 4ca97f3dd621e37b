#version 450
// Turns a batch's prediction back from the centre of the w-screens, and puts it in the input's order.
#include "shaders/sorting/batch.glsl"

layout(binding = 2) readonly buffer Prediction { vec2 prediction[]; };
layout(binding = 3) writeonly buffer Values { vec2 values[]; };

void main() {
  int i = int(gl_GlobalInvocationID.x);
  if (i >= parameters.count) return;
  uint index = texelFetch(sources, i).x;
  Source source = locate(index);
  values[index] = mirrored(source, times(prediction[i], phasor(0u - phase_of(source))));
}
