// The first step of a transform by decimation in frequency. It reads only the occupied inputs, and
// folds those that lie past the grid's edges. The includer defines input_pair().
layout(binding = 0) writeonly buffer Slab { vec4 slab[]; };

// How many times part_length the inputs span. A constant, so that the loops unroll and the
// compiler works out their sines.
layout(constant_id = 2) const int spans = 1;

// exp(-2 pi i k / full_length) for k in [0, full_length).
vec2 twiddle(uint k) {
  const uint whole = 0xFFFFFFFFu / uint(full_length);
  const uint rest = 0xFFFFFFFFu % uint(full_length) + 1u;
  return phasor(k * whole + uint(int(float(int(k)) * (float(rest) / float(full_length)))));
}

// Stores a part of inputs j and j + 1.
void store(int row, uint j, int part, vec4 pair) {
  vec2 turn = twiddle(j * uint(part) % uint(full_length));
  slab[(row * full_length + part * part_length + int(j % uint(part_length))) / 2] =
      pair_times(pair, turn, times(turn, twiddle(uint(part))));
}

void main() {
  int offset = 2 * int(gl_GlobalInvocationID.x);
  int row = int(gl_GlobalInvocationID.y);
  if (offset >= part_length) return;

  vec4 inputs[spans];
  [[unroll]] for (int span = 0; span < spans; ++span) {
    int at = offset + span * part_length;
    inputs[span] = at < parameters.count ? input_pair(row, at) : vec4(0);
  }

  uint j = uint(parameters.first + offset + full_length) % uint(full_length);
  // Opposite parts have conjugate factors, and so share their products.
  [[unroll]] for (int part = 0; part <= parts / 2; ++part) {
    vec4 even = inputs[0];
    vec4 odd = vec4(0);
    [[unroll]] for (int span = 1; span < spans; ++span) {
      vec2 factor = twiddle(uint(span * part % parts * part_length));
      even = fma(inputs[span], factor.xxxx, even);
      odd = fma(inputs[span], factor.yyyy, odd);
    }
    odd = vec4(-odd.y, odd.x, -odd.w, odd.z);
    store(row, j, part, even + odd);
    if (part > 0 && 2 * part < parts) store(row, j, parts - part, even - odd);
  }
}
