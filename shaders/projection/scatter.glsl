// Adds to the canvas from any invocation: with float atomics if FLOAT_ATOMICS is defined, and
// otherwise by compare-and-swap.
#ifdef FLOAT_ATOMICS
#extension GL_EXT_shader_atomic_float : require
#endif
#include "shaders/projection/kernel.glsl"

layout(local_size_x = projection_workgroup) in;
layout(binding = 3) uniform samplerBuffer values;

#ifdef FLOAT_ATOMICS
layout(binding = 4) buffer Canvas { float canvas[]; };

void add_word(int word, float value) {
  atomicAdd(canvas[word], value);
}
#else
layout(binding = 4) coherent buffer Canvas { uint canvas[]; };

void add_word(int word, float value) {
  uint found = canvas[word];
  uint guess;
  do {
    guess = found;
    found = atomicCompSwap(canvas[word], guess, floatBitsToUint(uintBitsToFloat(guess) + value));
  } while (found != guess);
}
#endif

void add_to_canvas(ivec2 cell, vec2 value) {
  int word = 2 * (cell.y * parameters.canvas_side + cell.x);
  add_word(word, value.x);
  add_word(word + 1, value.y);
}
