#version 450

// No two of the points share a pixel.

#include "shaders/backend/pixel_operations.h"

layout(local_size_x = point_invocations) in;
layout(push_constant) uniform Push { PointParameters parameters; };
layout(binding = 0) buffer Image { float image[]; };
layout(binding = 1) readonly buffer Points { PointToAdd points[]; };

void main() {
  int i = int(gl_GlobalInvocationID.x);
  if (i >= parameters.count) return;
  PointToAdd point = points[parameters.first + i];
  image[point.index] += point.value;
}
