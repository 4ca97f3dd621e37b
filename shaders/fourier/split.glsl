// The first step of a transform by decimation in frequency. It reads only the occupied inputs, and
// folds those that lie past the grid's edges. The includer defines input_pair().
layout(binding = 0) writeonly buffer Slab { vec4 slab[]; };

// exp(-2 pi i k / full_length) for k in [0, full_length).
vec2 twiddle(uint k) {
  const uint whole = 0xFFFFFFFFu / uint(full_length);
  const uint rest = 0xFFFFFFFFu % uint(full_length) + 1u;
  return phasor(k * whole + uint(int(float(int(k)) * (float(rest) / float(full_length)))));
}

void main() {
  int offset = 2 * int(gl_GlobalInvocationID.x);
  int row = int(gl_GlobalInvocationID.y);
  if (offset >= part_length) return;

  // Horner's rule over the inputs that are part_length apart.
  vec4 sums[parts];
  [[unroll]] for (int part = 0; part < parts; ++part) sums[part] = vec4(0);
  int at = offset + (parameters.count - 1) / part_length * part_length;
  do {
    vec4 pair = at < parameters.count ? input_pair(row, at) : vec4(0);
    [[unroll]] for (int part = 0; part < parts; ++part) {
      vec2 turn = twiddle(uint(part * part_length));
      sums[part] = pair_times(sums[part], turn, turn) + pair;
    }
    at -= part_length;
  } while (at >= 0);

  uint j = uint(parameters.first + offset + full_length) % uint(full_length);
  int target = (row * full_length + int(j) % part_length) / 2;
  uint k = 0u;
  [[unroll]] for (int part = 0; part < parts; ++part) {
    vec2 turn = twiddle(k);
    slab[target + part * part_length / 2] =
        pair_times(sums[part], turn, times(turn, twiddle(uint(part))));
    k += j;
    k = min(k, k - uint(full_length));
  }
}
