#version 450
// Counts the digits of each block.
#include "shaders/sorting/radix.glsl"

layout(binding = 0) readonly buffer Items { uvec4 items[]; };
layout(binding = 1) writeonly buffer Counts { uint counts[]; };

shared uint tally[digit_values];

void main() {
  uint own = gl_LocalInvocationID.x;
  for (uint digit = own; digit < digit_values; digit += sorting_workgroup) tally[digit] = 0u;
  barrier();
  // Neighbours often share a digit, and would queue for its tally.
  uint last_digit = 0u;
  uint alike = 0u;
  for (uint i = block_begin() + own; i < block_end(); i += sorting_workgroup) {
    uint digit = digit_of(items[i].xy);
    if (digit != last_digit) {
      atomicAdd(tally[last_digit], alike);
      alike = 0u;
    }
    last_digit = digit;
    ++alike;
  }
  atomicAdd(tally[last_digit], alike);
  barrier();
  for (uint digit = own; digit < digit_values; digit += sorting_workgroup) {
    counts[block_row() + digit] = tally[digit];
  }
}
