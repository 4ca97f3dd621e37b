// Complex numbers as vec2, and pairs of them as vec4.

vec2 times(vec2 a, vec2 b) {
  return vec2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

vec4 pair_times(vec4 pair, vec2 first, vec2 second) {
  return vec4(times(pair.xy, first), times(pair.zw, second));
}

// exp(-2 pi i phase / 2^32). A shader's own sine may be good to 2^-11 only.
vec2 phasor(uint phase) {
  uint half_turns = (phase + 0x40000000u) & 0x80000000u;
  float x = float(int(phase - half_turns)) * (6.283185307179586 / 4294967296.0);
  float y = x * x;
  float sine = x + x * y * (-1.0 / 6 + y * (1.0 / 120 + y * (-1.0 / 5040 +
               y * (1.0 / 362880 - y * (1.0 / 39916800)))));
  float cosine = 1 + y * (-0.5 + y * (1.0 / 24 + y * (-1.0 / 720 + y * (1.0 / 40320 +
                 y * (-1.0 / 3628800 + y * (1.0 / 479001600))))));
  return vec2(cosine, -sine) * (half_turns == 0u ? 1.0 : -1.0);
}
