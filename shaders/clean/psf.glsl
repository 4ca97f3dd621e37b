/// The PSF at an offset from its centre, and zero outside the window.
float psf_at(sampler2DArray tiles, PsfWindow window, ivec2 offset) {
  ivec2 at = offset + ivec2(window.centre_x, window.centre_y);
  bool inside = all(lessThan(uvec2(at), uvec2(window.width, window.height)));
  at = inside ? at : ivec2(0);
  ivec2 tile = at >> psf_tile_bits;
  ivec3 texel = ivec3(at & (psf_tile_side - 1), tile.y * window.tiles_across + tile.x);
  float value = texelFetch(tiles, texel, 0).x;
  return inside ? value : 0.0;
}

/// Four values along a row.
vec4 psf_quad_at(sampler2DArray tiles, PsfWindow window, ivec2 offset) {
  vec4 values;
  for (int i = 0; i < 4; ++i) values[i] = psf_at(tiles, window, offset + ivec2(i, 0));
  return values;
}
