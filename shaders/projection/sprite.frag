#version 450
// One cell of one sample's kernel. Blending adds it to the canvas.
#include "shaders/projection/kernel.glsl"

layout(location = 0) flat in vec4 look;
layout(location = 1) flat in vec4 corner_and_value;
layout(location = 0) out vec2 cell;

void main() {
  cell = times(corner_and_value.zw, tap(Kernel(look.xy, look.z, look.w),
                                        ivec2(gl_FragCoord.xy - corner_and_value.xy)));
}
