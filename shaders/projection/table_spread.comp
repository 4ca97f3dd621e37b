#version 450
// Fills the slab with each line's phases. A ramp across the inputs shifts the outputs, and inputs
// that lie a period apart share a place.
#include "shaders/projection/table.glsl"

layout(binding = 0) readonly buffer Lines { vec2 inputs[]; };
layout(binding = 1) writeonly buffer Slab { vec2 slab[]; };

vec2 input_at(int line, int j) {
  if (abs(j) > parameters.reach) return vec2(0);
  return inputs[line * line_inputs() + (parameters.sides == 1 ? abs(j) : j + parameters.reach)];
}

void main() {
  int line = int(gl_GlobalInvocationID.x) / parameters.period;
  int j = int(gl_GlobalInvocationID.x) % parameters.period;
  if (line >= parameters.lines) return;
  vec2 ahead = input_at(parameters.first_line + line, j);
  vec2 behind = input_at(parameters.first_line + line, j - parameters.period);
  for (int phase = 0; phase < parameters.phases; ++phase) {
    uint ramp = uint(phase) * parameters.phase_step;
    slab[(line * parameters.phases + phase) * parameters.period + j] =
        times(ahead, phasor(ramp * uint(j))) +
        times(behind, phasor(ramp * uint(j - parameters.period)));
  }
}
