#version 450
// Deals the sorted items of one slab of one batch into groups, by their ranks in their bins. An
// item's y becomes its group, and its x its place in the sequence that the gridder asks for.
#include "shaders/sorting/rows.glsl"

layout(local_size_x = sorting_workgroup) in;
layout(push_constant) uniform Block { DealParameters parameters; };
layout(binding = 1) readonly buffer Items { uvec4 items[]; };
layout(binding = 2) writeonly buffer Dealt { uvec4 dealt[]; };

uint bin_at(uint i) {
  return items[i].x >> parameters.bin_bits;
}

// The first item in a range, which is not empty, whose bin is not before this one.
uint start_of(uint bin, uint low, uint high) {
  // A crowded bin may fill the range.
  if (bin_at(low) >= bin) high = low;
  else if (bin_at(high - 1u) < bin) low = high;
  while (low < high) {
    uint middle = (low + high) / 2u;
    bool is_before = bin_at(middle) < bin;
    low = is_before ? middle + 1u : low;
    high = is_before ? high : middle;
  }
  return low;
}

uint place_in_sequence(uint index) {
  if (parameters.sequence == sequence_of_pixels) return 0u;
  if (parameters.sequence == sequence_of_input) return index;
  Source source = locate(index);
  uint track = words[source.row_at + row_words - 1];
  return track / 2u + (track % 2u == 0u ? source.channel : source.channels - 1u - source.channel);
}

void main() {
  uint i = parameters.first + gl_GlobalInvocationID.x;
  if (i >= parameters.end) return;
  uvec4 item = items[i];
  uint bin = item.x >> parameters.bin_bits;
  uint round_samples = parameters.round_samples;
  // Most items are in the first round of a bin that is not crowded, and need no exact rank.
  bool is_late = i - parameters.first >= round_samples && bin_at(i - round_samples) == bin;
  uint ahead = i + round_samples * (crowded_set - 1);
  bool may_be_crowded =
      parameters.parts_crowds != 0 && (is_late || (ahead < parameters.end && bin_at(ahead) == bin));
  uint start = is_late || may_be_crowded ? start_of(bin, parameters.first, i + 1u) : i;
  uint rank = i - start;
  uint kind = (item.w >> pixel_bits & parameters.period_y - 1u) * 2u +
              (item.w & parameters.period_x - 1u);
  uint place = place_in_sequence(item.z);
  if (may_be_crowded) {
    uint samples = start_of(bin + 1u, i, parameters.end) - start;
    uint in_sets = samples > round_samples * crowded_set ? samples - samples % crowded_set : 0u;
    if (rank < in_sets) {
      round_samples *= crowded_set;
      kind = crowded_kind;
      place = 0u;
    } else {
      rank -= in_sets;
    }
  }
  dealt[i] = uvec4(place, parameters.first_group + rank / round_samples * group_kinds + kind, item.zw);
}
