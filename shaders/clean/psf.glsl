// Reads the PSF that a PsfLookup binds at PSF_BINDING and the binding after it.

layout(constant_id = 0) const int psf_is_tiled = 0;
layout(binding = PSF_BINDING) uniform samplerBuffer psf_texels;
layout(binding = PSF_BINDING + 1) uniform sampler2DArray psf_tiles;

/// The PSF at an offset from its centre, and zero outside the window.
float psf_at(PsfWindow window, ivec2 offset) {
  ivec2 at = offset + ivec2(window.centre_x, window.centre_y);
  ivec2 from_first = at - ivec2(window.first_x, window.first_y);
  bool inside = all(lessThan(uvec2(from_first), uvec2(window.width, window.height)));
  float value;
  if (psf_is_tiled != 0) {
    at = inside ? at : ivec2(0);
    ivec2 tile = at >> psf_tile_bits;
    ivec3 texel = ivec3(at & (psf_tile_side - 1), tile.y * window.tiles_across + tile.x);
    value = texelFetch(psf_tiles, texel, 0).x;
  } else {
    int index = inside ? window.origin + at.y * window.pitch + at.x : 0;
    vec4 texel = texelFetch(psf_texels, index >> 2);
    vec2 pair = (index & 2) != 0 ? texel.zw : texel.xy;
    value = (index & 1) != 0 ? pair.y : pair.x;
  }
  return inside ? value : 0.0;
}

vec4 psf_texel(PsfWindow window, int column, int y) {
  bool inside = all(lessThan(uvec2(column, y), uvec2(window.pitch >> 2, window.height)));
  vec4 values = texelFetch(psf_texels, inside ? y * (window.pitch >> 2) + column : 0);
  return inside ? values : vec4(0);
}

/// Four values along a row. The window must be the whole PSF.
vec4 psf_quad_at(PsfWindow window, ivec2 offset) {
  if (psf_is_tiled != 0) {
    vec4 values;
    for (int i = 0; i < 4; ++i) values[i] = psf_at(window, offset + ivec2(i, 0));
    return values;
  }
  ivec2 at = offset + ivec2(window.centre_x, window.centre_y);
  vec4 left = psf_texel(window, at.x >> 2, at.y);
  vec4 right = psf_texel(window, (at.x >> 2) + 1, at.y);
  bool two_on = (at.x & 2) != 0;
  vec4 values = two_on ? vec4(left.zw, right.xy) : left;
  float next = two_on ? right.z : right.x;
  return (at.x & 1) != 0 ? vec4(values.yzw, next) : values;
}
