#version 450

// Draws an even sample of the finite pixels. Their order varies between runs; the set does not.

#include "shaders/backend/pixel_scan.glsl"
#include "shaders/backend/statistics.h"
#include "shaders/shared/magnitude.glsl"

layout(push_constant) uniform Push { SampleParameters parameters; };
layout(binding = 3) buffer Count { int count; };
layout(binding = 4) writeonly buffer Samples { float samples[]; };

/// A regular lattice would beat against the fringes in a residual.
int jitter(int x, int y) {
  uint bits = uint(x) * 0x9e3779b1u + uint(y) * 0x85ebca77u;
  bits = (bits ^ bits >> 15) * 0x2c1b3c6du;
  bits = (bits ^ bits >> 13) * 0x297a2d39u;
  return int((bits >> 16) * uint(parameters.stride) >> 16);
}

void main() {
  Row row = scan_row(parameters.band);
  int first_run = row.begin + parameters.stride * int(gl_LocalInvocationID.x);
  for (int run = first_run; run < row.end; run += parameters.stride * scan_lanes) {
    int x = run + jitter(run, row.y);
    if (x >= row.end) break;
    float value = image[quad_at(row, x)][x & 3];
    if (admitted(row, x & ~3)[x & 3] && magnitude_of(value) < infinite_magnitude) {
      int slot = atomicAdd(count, 1);
      if (slot < parameters.capacity) samples[slot] = value;
    }
  }
}
