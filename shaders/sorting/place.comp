#version 450
// Makes an item for each sample, with its tile in y, and its slab and pixel in x.
#include "shaders/sorting/rows.glsl"

layout(local_size_x = sorting_workgroup) in;
layout(push_constant) uniform Block { PlaceParameters parameters; };
// The page's values, and then its weights.
layout(binding = 1) readonly buffer Raw { int raw[]; };
layout(binding = 2) writeonly buffer Items { uvec4 items[]; };

uint rank_in_tile(uvec2 pixel) {
  int bits = parameters.side_bits;
  uvec2 outer = pixel >> bits;
  uvec2 inner = pixel - (outer << bits);
  if (parameters.pixel_order == pixels_by_strips) {
    return (outer.x << pixel_bits | pixel.y) << bits | inner.x;
  }
  if (parameters.pixel_order == pixels_by_squares) {
    return ((outer.y << pixel_bits - bits | outer.x) << bits | inner.x) << bits | inner.y;
  }
  return pixel.y << pixel_bits | pixel.x;
}

void main() {
  uint index = gl_GlobalInvocationID.x;
  if (index >= table.samples) return;
  // As bits, because a GPU may take a very small weight for zero.
  if (raw[2u * table.samples + index] <= 0) {
    // A dropped sample goes after the last tile.
    if (parameters.adds == 0) items[index] = uvec4(0, table.tiles * table.tiles, index, 0);
    return;
  }
  Source source = locate(index);
  uvec2 pixel = uvec2(pixel_place(source, 0u).y, pixel_place(source, 1u).y);
  pixel = min(pixel, uint(table.tiles << pixel_bits) - 1u) & uint(-table.bin_pixels);
  uvec2 tile = pixel >> pixel_bits;
  pixel -= tile << pixel_bits;
  uint slab = slab_place(source).y << 2 * pixel_bits;
  items[index] = uvec4(slab | rank_in_tile(pixel), tile.y * uint(table.tiles) + tile.x, index,
                       slab | pixel.y << pixel_bits | pixel.x);
}
