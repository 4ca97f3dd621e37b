#version 450
// Writes each piece's stretches as sprites, or into a work list that begins with each share's
// offset and the end of the last.
#include "shaders/sorting/walk.glsl"

layout(binding = 1) readonly buffer Listings { Listing listings[]; };
layout(binding = 2) writeonly buffer List { uint list[]; };

void main() {
  if (gl_GlobalInvocationID.x >= parameters.count) return;
  Listing listing = listings[gl_GlobalInvocationID.x];
  bool as_sprites = parameters.as_sprites != 0;
  uint at = listing.stretch_at;
  uint share_at = listing.share_at;
  if (!as_sprites && share_at == listing.list_at) list[share_at] = at - listing.list_at;
  int first = listing.first;
  advance(items[first].w, true);
  for (int end = first + 1; end <= listing.end; ++end) {
    uint address = last_address;
    int begins = advance(items[min(end, listing.end - 1)].w, end == listing.end);
    if (begins != begins_nothing) {
      list[at++] = address & listing.address_mask;
      list[at++] = uint(first - listing.batch_first);
      list[at++] = uint(end - (as_sprites ? first : listing.batch_first));
      if (as_sprites) {
        list[at++] = 0u;
      } else if (begins == begins_share) {
        list[++share_at] = at - listing.list_at;
      }
      first = end;
    }
  }
}
