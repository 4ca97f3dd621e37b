#version 450
// Places one sample's sprite on whole cells. Its exact place reaches the fragments as data, because
// GPUs snap vertices to 1/256 pixel.
#include "shaders/projection/kernel.glsl"

layout(constant_id = 5) const bool quads = false;
layout(binding = 3) uniform samplerBuffer values;

layout(location = 0) in uvec4 place;
layout(location = 0) flat out vec4 look;
layout(location = 1) flat out vec4 corner_and_value;

void main() {
  Kernel kernel = kernel_at(place);
  vec2 corner = vec2(first_cell(place));
  vec2 across = quads ? vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) : vec2(0.5);
  gl_Position =
      vec4((corner + across * float(parameters.width)) * (2.0 / float(parameters.canvas_side)) - 1, 0, 1);
  gl_PointSize = quads ? 1.0 : float(parameters.width);
  look = vec4(kernel.start, kernel.plane, kernel.sign);
  int index = parameters.begin + (quads ? gl_InstanceIndex : gl_VertexIndex);
  corner_and_value = vec4(corner, texelFetch(values, index).xy);
}
