// Magnitudes are compared as integers, which order as the floats do. Infinity and NaN then come
// above every finite value, whatever a driver makes of them as floats.

const uint infinite_magnitude = 0x7f800000u;

uint magnitude_of(float value) {
  return floatBitsToUint(value) & 0x7fffffffu;
}

uvec4 magnitude_of(vec4 values) {
  return floatBitsToUint(values) & 0x7fffffffu;
}
