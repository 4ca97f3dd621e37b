// Texture look-ups are most of the cost, so the four fragments of a quad share them: each looks up
// a different sample for the whole quad, and hands the others their parts. No branch may part
// the four: they loop alike over their sprite's samples, and choose by select().

struct QuadPlace {
  ivec2 corner;  // The quad's first pixel in the sprite.
  bvec2 second;  // Whether this fragment lies past it.
  int lane;
};

QuadPlace place_in_quad(uint address) {
  ivec2 pixel = ivec2(gl_FragCoord.xy) - pixel_of(address);
  ivec2 corner = min(pixel, subgroupQuadSwapDiagonal(pixel));
  bvec2 second = notEqual(pixel, corner);
  return QuadPlace(corner, second, int(second.x) + 2 * int(second.y));
}

// Along one axis: .xy is this fragment's pair of taps, and .zw its neighbour's.
vec4 quad_taps(uint word, int corner, bool second) {
  vec4 four = taps(word, corner);
  return select(second, four.zwxy, four);
}
