#version 450
// Text and flat shapes.

layout(binding = 0) uniform sampler2DArray glyphs;
layout(location = 0) in vec2 place;
layout(location = 1) in vec4 colour;
layout(location = 0) out vec4 result;

void main() {
  result = vec4(colour.rgb, colour.a * textureLod(glyphs, vec3(place, 0), 0).r);
}
