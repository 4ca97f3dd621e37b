#version 450
// Keeps what is needed of a batch's items after the sort.
#include "shaders/sorting/sorting.h"

layout(local_size_x = sorting_workgroup) in;
layout(push_constant) uniform Block { PackParameters parameters; };
layout(binding = 0) readonly buffer Items { uvec4 items[]; };
layout(binding = 1) writeonly buffer Sources { uint sources[]; };
layout(binding = 2) writeonly buffer Addresses { uint addresses[]; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i >= parameters.count) return;
  uvec4 item = items[parameters.first + i];
  sources[i] = item.z;
  addresses[i] = item.w;
}
