// Adds to the canvas from any invocation: with float atomics if FLOAT_ATOMICS is defined, and
// otherwise by compare-and-swap.
#ifdef FLOAT_ATOMICS
#extension GL_EXT_shader_atomic_float : require
#endif
#include "shaders/gridders/launch.glsl"

// Adds a cell's values to the floats whose bits are WORD(plane, 0 or 1). One loop retries them all,
// so that their latencies overlap. Mesa unrolls no loop around this one: see column.glsl.
#define ADD_BY_SWAPPING(WORD, values)                                            \
  uint guesses[2 * planes];                                                      \
  bool pending[2 * planes];                                                      \
  [[unroll]] for (int i = 0; i < 2 * planes; ++i) {                              \
    pending[i] = values[i / 2] != vec2(0);                                       \
    guesses[i] = pending[i] ? WORD(i / 2, i % 2) : 0u;                           \
  }                                                                              \
  bool again;                                                                    \
  do {                                                                           \
    again = false;                                                               \
    [[unroll]] for (int i = 0; i < 2 * planes; ++i) {                            \
      if (pending[i]) {                                                          \
        float sum = uintBitsToFloat(guesses[i]) + values[i / 2][i % 2];          \
        uint found = atomicCompSwap(WORD(i / 2, i % 2), guesses[i], floatBitsToUint(sum)); \
        pending[i] = found != guesses[i];                                        \
        guesses[i] = found;                                                      \
      }                                                                          \
      again = again || pending[i];                                               \
    }                                                                            \
  } while (again)

#ifdef FLOAT_ATOMICS
layout(binding = 5) buffer Canvas { float canvas[]; };
#else
layout(binding = 5) coherent buffer Canvas { uint canvas[]; };
#endif

#define CANVAS_WORD(plane, part) canvas[2 * canvas_index(cell, plane) + (part)]

void add_to_canvas(ivec2 cell, vec2 values[planes]) {
#ifdef FLOAT_ATOMICS
  [[unroll]] for (int plane = 0; plane < planes; ++plane) {
    if (values[plane] != vec2(0)) {
      atomicAdd(CANVAS_WORD(plane, 0), values[plane].x);
      atomicAdd(CANVAS_WORD(plane, 1), values[plane].y);
    }
  }
#else
  ADD_BY_SWAPPING(CANVAS_WORD, values);
#endif
}
