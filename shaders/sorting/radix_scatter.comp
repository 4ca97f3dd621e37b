#version 450
// Moves each block's items to their places, a workgroup's width at a time. Each invocation marks
// its digit with a bit of its own, and the marks below that bit count the items that precede it.
#extension GL_EXT_control_flow_attributes : require
#include "shaders/sorting/radix.glsl"

layout(binding = 0) readonly buffer Items { uvec4 items[]; };
layout(binding = 1) readonly buffer Counts { uint counts[]; };
layout(binding = 2) writeonly buffer Sorted { uvec4 sorted[]; };

const uint mark_words = sorting_workgroup / 32;
shared uint marks[mark_words * digit_values];
shared uint next_place[digit_values];

void start_digit(uint digit, uint place) {
  next_place[digit] = place;
  [[unroll]] for (uint word = 0u; word < mark_words; ++word) marks[word * digit_values + digit] = 0u;
}

void main() {
  uint own = gl_LocalInvocationID.x;
  uint own_word = own / 32u;
  uint own_bit = 1u << own % 32u;
  for (uint digit = own; digit < digit_values; digit += sorting_workgroup) {
    start_digit(digit, counts[digit] + counts[block_row() + digit]);
  }
  uint end = block_end();
  uint first = block_begin();
  // Where the counts show that the whole block has one digit, its items stay together.
  uint only = digit_of(items[first].xy);
  uint earlier = counts[block_row() + only];
  if (end < parameters.count && counts[block_row() + digit_values + only] - earlier == radix_block) {
    uint offset = counts[only] + earlier - first;
    for (uint i = first + own; i < end; i += sorting_workgroup) sorted[offset + i] = items[i];
    first = end;
  }
  for (; first < end; first += sorting_workgroup) {
    bool wanted = first + own < end;
    uvec4 item = items[min(first + own, end - 1u)];
    uint digit = digit_of(item.xy);
    barrier();
    if (wanted) atomicOr(marks[own_word * digit_values + digit], own_bit);
    barrier();
    int before = 0;
    int alike = 0;
    [[unroll]] for (uint word = 0u; word < mark_words; ++word) {
      uint bits = marks[word * digit_values + digit];
      alike += bitCount(bits);
      before += bitCount(bits & (word < own_word ? ~0u : word == own_word ? own_bit - 1u : 0u));
    }
    uint place = next_place[digit] + uint(before);
    barrier();
    if (wanted) sorted[place] = item;
    if (wanted && before + 1 == alike) start_digit(digit, place + 1u);
  }
}
