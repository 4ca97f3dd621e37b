#version 450
// Finds the first of a batch's sorted samples in each bin, and the end of the last.
#include "shaders/projection/kernel.glsl"
#include "shaders/projection/bins.glsl"

layout(local_size_x = projection_workgroup) in;
layout(binding = 3) writeonly buffer Starts { int starts[]; };

void main() {
  int bin = int(gl_GlobalInvocationID.x);
  if (bin > bin_counts().x * bin_counts().y) return;
  int start = parameters.begin;
  for (int stride = 1 << findMSB(parameters.end - parameters.begin); stride > 0; stride /= 2) {
    int probe = start + stride - 1;
    uvec4 place = texelFetch(places, min(probe, parameters.end - 1));
    if (probe < parameters.end && bin_number(first_cell(place) / bin_cells) < bin) start += stride;
  }
  starts[bin] = start;
}
