#version 450

#include "shaders/backend/pixel_scan.glsl"
#include "shaders/backend/statistics.h"

layout(push_constant) uniform Push { MarkParameters parameters; };
layout(binding = 3) writeonly buffer Marks { vec4 marks[]; };

void main() {
  Row row = scan_row(parameters.band);
  for (int x = first_x(row); x < row.end; x += scan_step) {
    bvec4 above = greaterThan(abs(image[quad_at(row, x)]), vec4(parameters.threshold));
    marks[quad_at(row, x)] = vec4(both(above, admitted(row, x)));
  }
}
