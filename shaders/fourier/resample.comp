#version 450

// An invocation takes four columns of the source to four outputs, and stores that square transposed.

#include "shaders/fourier/resample.h"

layout(local_size_x = resample_workgroup) in;
layout(push_constant) uniform Push { ResampleParameters parameters; };
layout(binding = 0) readonly buffer Source { vec4 source[]; };
layout(binding = 1) readonly buffer FirstInputs { int first_inputs[]; };
layout(binding = 2) readonly buffer Weights { vec4 weights[]; };
layout(binding = 3) writeonly buffer Target { vec4 target[]; };

void main() {
  int column = int(gl_GlobalInvocationID.x);
  if (4 * column >= parameters.target_rows) return;
  int group = parameters.first_group + int(gl_WorkGroupID.y);
  int at = (first_inputs[group] - parameters.first_source_row) * parameters.source_pitch +
           parameters.first_source_column + column;
  mat4 sums = mat4(0);
  for (int tap = 0; tap < parameters.taps; ++tap, at += parameters.source_pitch)
    sums += outerProduct(weights[group * parameters.taps + tap], source[at]);
  for (int i = 0; i < 4; ++i) {
    int row = 4 * column + i;
    if (row < parameters.target_rows) target[row * parameters.target_pitch + group] = sums[i];
  }
}
