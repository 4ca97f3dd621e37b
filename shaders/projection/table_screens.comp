#version 450
// Taper x w-screen x pattern, for a few planes.
#include "shaders/projection/table.glsl"

layout(binding = 0) readonly buffer Points { uvec2 points[]; };
layout(binding = 1) writeonly buffer Screens { vec2 screens[]; };

void main() {
  int count = line_inputs() * line_inputs();
  int index = int(gl_GlobalInvocationID.x);
  if (index >= count) return;
  int plane = int(gl_GlobalInvocationID.y);
  uvec2 point = points[index];
  screens[plane * count + index] =
      uintBitsToFloat(point.x) * phasor(point.y * uint(parameters.first_plane + plane));
}
