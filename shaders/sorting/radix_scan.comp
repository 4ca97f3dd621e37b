#version 450
// Turns the counts into their prefix sums. It is one workgroup, with two digits for each invocation.
#extension GL_EXT_control_flow_attributes : require
#include "shaders/sorting/radix.glsl"

layout(binding = 0) buffer Counts { uvec2 counts[]; };

shared uint totals[sorting_workgroup];

void main() {
  int own = int(gl_LocalInvocationID.x);
  uvec2 sum = uvec2(0);
  for (int row = 1; row <= parameters.blocks; row += scan_step) {
    // Several loads at a time, so that their latencies overlap.
    uvec2 loaded[scan_step];
    [[unroll]] for (int i = 0; i < scan_step; ++i) {
      loaded[i] = counts[(row + i) * sorting_workgroup + own];
    }
    [[unroll]] for (int i = 0; i < scan_step; ++i) {
      counts[(row + i) * sorting_workgroup + own] = sum;
      sum += loaded[i];
    }
  }
  totals[own] = sum.x + sum.y;
  barrier();
  uint before = 0u;
  for (int i = 0; i < own; ++i) before += totals[i];
  counts[own] = uvec2(before, before + sum.x);
}
