#version 450
#include "shaders/search/search.h"

layout(location = 0) flat in vec4 along_v;
layout(location = 1) flat in vec4 along_u;
layout(location = 2) flat in vec4 layers[search_layers];
layout(location = 0) out vec4 cells[search_layers];

float tap(vec4 along, float place) {
  const float cell = place - along.w;
  return cell < 1 ? along.x : cell < 2 ? along.y : along.z;
}

void main() {
  const float weight = tap(along_v, gl_FragCoord.x) * tap(along_u, gl_FragCoord.y);
  cells[0] = weight * layers[0];
  cells[1] = weight * layers[1];
  cells[2] = weight * layers[2];
  cells[3] = weight * layers[3];
}
