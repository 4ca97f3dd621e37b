#version 450

#include "shaders/backend/pixel_operations.h"
#include "shaders/backend/pixel_scan.glsl"
#include "shaders/shared/magnitude.glsl"

layout(push_constant) uniform Push { BlockParameters parameters; };
layout(binding = 3) writeonly buffer Squares { RowSquares squares[]; };

void main() {
  Row row = scan_row(parameters.band);
  if (row.end == 0) return;
  for (int block = int(gl_LocalInvocationID.x); block < parameters.columns; block += scan_lanes) {
    RowSquares found = RowSquares(0.0, 0);
    for (int i = 0; i < parameters.side; ++i) {
      int x = block * parameters.side + i;
      int inside = clamp(x, row.begin, row.end - 1);
      float value = image[quad_at(row, inside)][inside & 3];
      bool counts = x == inside && magnitude_of(value) < infinite_magnitude;
      found.sum += counts ? value * value : 0.0;
      found.pixels += int(counts);
    }
    squares[row.y * parameters.columns + block] = found;
  }
}
