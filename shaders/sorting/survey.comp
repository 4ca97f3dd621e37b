#version 450
// Describes each block of items as pieces. They come in any order, and the host sorts them.
#include "shaders/sorting/walk.glsl"

layout(binding = 1) buffer Pieces {
  uint found;  // It may pass the capacity.
  Piece pieces[];
};

const uint x_mask = (1u << pixel_bits) - 1u;
const uvec2 masks = uvec2(x_mask, x_mask << pixel_bits);

void main() {
  int first = int(gl_GlobalInvocationID.x) * walk_block;
  int end = min(first + walk_block, int(parameters.count));
  if (first >= end) return;
  uvec2 low = masks;
  uvec2 high = uvec2(0);
  ivec2 counts = ivec2(0);
  uvec4 item = items[first];
  for (int i = first; i < end; ++i) {
    counts += ivec2(greaterThanEqual(ivec2(advance(item.w, i == first)),
                                     ivec2(begins_stretch, begins_share)));
    low = min(low, item.w & masks);
    high = max(high, item.w & masks);
    uint slab = item.w >> 2 * pixel_bits;
    uvec4 next = items[min(i + 1, end - 1)];
    if (i + 1 == end || next.y != item.y || next.w >> 2 * pixel_bits != slab) {
      uint slot = atomicAdd(found, 1u);
      if (slot < parameters.capacity) {
        pieces[slot] = Piece(first, i + 1, item.y, int(slab), low.x | low.y, high.x | high.y,
                             counts.x, counts.y);
      }
      first = i + 1;
      low = masks;
      high = uvec2(0);
      counts = ivec2(0);
    }
    item = next;
  }
}
