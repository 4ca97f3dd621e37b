// One pass of a stable radix sort is three dispatches: count, scan and scatter. They use atomics
// only where the order cannot matter, and no workgroup waits for another.
//
// The counts have a row of digits for each block, after one for where each digit's items begin.
#include "shaders/sorting/sorting.h"

layout(local_size_x = sorting_workgroup) in;
layout(push_constant) uniform Block { RadixParameters parameters; };

uint digit_of(uvec2 key) {
  int from_x = parameters.x_bits - parameters.shift;
  uint bits = from_x <= 0 ? key.y >> -from_x
                          : key.x >> parameters.shift | key.y << min(from_x, digit_bits);
  return bits % digit_values;
}

uint block_begin() {
  return gl_WorkGroupID.x * radix_block;
}

uint block_end() {
  return min(block_begin() + radix_block, parameters.count);
}

uint block_row() {
  return (gl_WorkGroupID.x + 1u) * digit_values;
}
