const Peak no_peak = Peak(0u, ~0u);

/// In row order.
uint packed_position(ivec2 position) {
  return uint(position.y) << coordinate_bits | uint(position.x);
}

Peak peak_at(ivec2 position, float value) {
  uint pixel = packed_position(position);
  return Peak(magnitude_of(value) << 1 | ~pixel >> 31, pixel << 1 | floatBitsToUint(value) >> 31);
}

uint magnitude_of(Peak peak) {
  return peak.key >> 1;
}

ivec2 position_of(Peak peak) {
  uint pixel = ~peak.key << 31 | peak.tag >> 1;
  return ivec2(pixel & (1u << coordinate_bits) - 1u, pixel >> coordinate_bits);
}

float value_of(Peak peak) {
  return uintBitsToFloat(magnitude_of(peak) | peak.tag << 31);
}

Peak higher(Peak a, Peak b) {
  uint key = max(a.key, b.key);
  return Peak(key, min(a.key == key ? a.tag : ~0u, b.key == key ? b.tag : ~0u));
}
