#version 450
// Interleaves each line's phases into entries by their distance from the kernel's centre.
#include "shaders/projection/table.glsl"

layout(binding = 0) readonly buffer Slab { vec2 slab[]; };
layout(binding = 1) writeonly buffer Outputs { vec2 outputs[]; };

void main() {
  int entry = int(gl_GlobalInvocationID.x);
  if (entry >= parameters.side) return;
  int line = int(gl_GlobalInvocationID.y);
  int side = int(gl_GlobalInvocationID.z);
  int cell = int((float(entry) + 0.5) / float(parameters.entries));
  int phase = entry - cell * parameters.entries;
  // An even line has only half of its phases, and the rest are those behind the centre.
  if (side == 1 || phase >= parameters.phases) {
    phase = parameters.entries - phase;
    cell = parameters.period - 1 - cell;
  }
  int group = (parameters.first_line + line) / parameters.group_lines;
  int member = (parameters.first_line + line) % parameters.group_lines;
  outputs[(group * parameters.sides + side) * parameters.side_stride +
          member * parameters.member_stride + entry * parameters.distance_stride] =
      slab[(line * parameters.phases + phase) * parameters.period + cell];
}
