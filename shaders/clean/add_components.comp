#version 450

// Adds components, each on a pixel of its own, to a band of the model.

#include "shaders/clean/clean.h"

layout(local_size_x = list_invocations) in;
layout(push_constant) uniform Push { AddParameters parameters; };
layout(binding = 0) buffer Model { float model[]; };
layout(binding = 1) readonly buffer Components { PixelValue components[]; };

void main() {
  if (gl_GlobalInvocationID.x >= parameters.count) return;
  PixelValue component = components[gl_GlobalInvocationID.x];
  int row = component.y - parameters.first_row;
  if (row < 0 || row >= parameters.rows) return;
  model[row * parameters.pitch + component.x] += component.value;
}
