// Finds a sample's row and channel, and from them its place and phase. A float holds a place on the
// largest grid to 1/64 cell, and many devices have no doubles. So the table's doubles are multiplied
// as integers, into 64-bit fixed point: a uvec2 with the fraction in x and the whole part in y.
#include "shaders/raster/raster.h"
#include "shaders/sorting/sorting.h"

layout(binding = 0) readonly buffer Table {
  TableHeader table;
  uint words[];
};

struct Source {
  uint row_at;
  uint channel_at;
  uint channel;
  uint channels;
};

Source locate(uint index) {
  uint low = 0u;
  uint high = table.spans;
  while (high - low > 1u) {
    uint middle = (low + high) / 2u;
    bool is_later = words[span_words * middle] <= index;
    low = is_later ? middle : low;
    high = is_later ? high : middle;
  }
  uint at = span_words * low;
  uint within = index - words[at];
  uint channels = words[at + 1u];
  uint row = within / channels;
  uint channel = within - row * channels;
  return Source(words[at + 2u] + row_words * row, words[at + 3u] + channel_words * channel, channel,
                channels);
}

uvec2 double_at(uint at) {
  return uvec2(words[at], words[at + 1u]);
}

uvec2 plus(uvec2 a, uvec2 b) {
  uint low = a.x + b.x;
  return uvec2(low, a.y + b.y + uint(low < a.x));
}

// A shift to the left, or to the right, by any number of bits.
uint shifted(uint word, int left) {
  return abs(left) >= 32 ? 0u : word << clamp(left, 0, 31) >> clamp(-left, 0, 31);
}

uvec2 mantissa_of(uvec2 bits) {
  return uvec2(bits.x << 11, 0x80000000u | bits.y << 11 | bits.x >> 21);
}

// The magnitude of the product of two doubles, modulo 2^32.
uvec2 magnitude_of_product(uvec2 a, uvec2 b) {
  uvec2 p = mantissa_of(a);
  uvec2 q = mantissa_of(b);
  uvec3 high, low;
  umulExtended(p.yxy, q.yyx, high, low);
  uvec2 product = plus(plus(uvec2(low.x, high.x), uvec2(high.y, 0)), uvec2(high.z, 0));
  int left = int(a.y >> 20 & 0x7ffu) + int(b.y >> 20 & 0x7ffu) - (2 * 1023 + 30);
  return uvec2(shifted(product.x, left) | shifted(product.y, left + 32),
               shifted(product.x, left - 32) | shifted(product.y, left));
}

uvec2 fixed_product(uvec2 a, uvec2 b) {
  uvec2 magnitude = magnitude_of_product(a, b);
  return int(a.y ^ b.y) < 0 ? plus(~magnitude, uvec2(1, 0)) : magnitude;
}

uvec2 origin(uint which) {
  const uvec2 one = uvec2(0, 0x3ff00000u);
  return fixed_product(double_at(span_words * table.spans + 2u * which), one);
}

// Where the kernel starts along v (axis 0) or u (axis 1), in pixels.
uvec2 pixel_place(Source source, uint axis) {
  uvec2 slope = double_at(source.row_at + 2u * axis);
  return plus(origin(0u), fixed_product(slope, double_at(source.channel_at)));
}

uvec2 slab_place(Source source) {
  uvec2 slope = double_at(source.row_at + 4u);
  uvec2 place = plus(origin(1u), magnitude_of_product(slope, double_at(source.channel_at)));
  if (int(place.y) < 0) return uvec2(0);
  return int(place.y) < table.slabs ? place : uvec2(~0u, table.slabs - 1);
}

// That of the centre of the w-screens, as phasor() takes it.
uint phase_of(Source source) {
  return fixed_product(double_at(source.row_at + 6u), double_at(source.channel_at)).x;
}

// Conjugates where the row is conjugated.
vec2 mirrored(Source source, vec2 value) {
  return int(words[source.row_at + 5u]) < 0 ? vec2(value.x, -value.y) : value;
}
