/// Software drivers vectorise texel fetches, but not loads from storage buffers.
PixelValue fetch_pixel(usamplerBuffer list, int index) {
  uvec4 texel = texelFetch(list, index);
  return PixelValue(int(texel.x), int(texel.y), uintBitsToFloat(texel.z), texel.w);
}

ivec2 position_of(PixelValue pixel) {
  return ivec2(pixel.x, pixel.y);
}
