#version 450

layout(location = 0) in vec2 position;
layout(location = 1) in vec2 place_in;
layout(location = 2) in vec4 colour_in;
layout(location = 0) out vec2 place;
layout(location = 1) out vec4 colour;

void main() {
  gl_Position = vec4(position, 0, 1);
  place = place_in;
  colour = colour_in;
}
