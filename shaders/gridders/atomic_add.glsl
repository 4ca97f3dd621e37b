// Adds to the canvas from any invocation: with float atomics if FLOAT_ATOMICS is defined, and
// otherwise by compare-and-swap.
#ifdef FLOAT_ATOMICS
#extension GL_EXT_shader_atomic_float : require
#endif
#include "shaders/gridders/launch.glsl"

// The first guess is zero, which saves a read and is right for a sparse canvas.
#define ADD_BY_SWAPPING(word, addend)                                                          \
  for (uint guess = 0u, found;                                                                 \
       (found = atomicCompSwap(word, guess, floatBitsToUint(uintBitsToFloat(guess) + addend))) \
           != guess;)                                                                          \
    guess = found

#ifdef FLOAT_ATOMICS
layout(binding = 5) buffer Canvas { float canvas[]; };
#else
layout(binding = 5) buffer Canvas { uint canvas[]; };
#endif

void add_to_canvas(ivec2 cell, int plane, vec2 value) {
  if (value == vec2(0)) return;
  int real = 2 * canvas_index(cell, plane);
#ifdef FLOAT_ATOMICS
  atomicAdd(canvas[real], value.x);
  atomicAdd(canvas[real + 1], value.y);
#else
  ADD_BY_SWAPPING(canvas[real], value.x);
  ADD_BY_SWAPPING(canvas[real + 1], value.y);
#endif
}
