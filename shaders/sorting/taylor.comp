#version 450
// Writes the Taylor weight of each of a batch's samples.
#include "shaders/sorting/batch.glsl"

layout(binding = 2) writeonly buffer Weights { uint weights[]; };

void main() {
  int i = int(gl_GlobalInvocationID.x);
  if (i < parameters.count) weights[i] = words[locate(texelFetch(sources, i).x).channel_at + 2u];
}
