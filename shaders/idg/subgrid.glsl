// What every shader of image-domain gridding starts from. A quad's four pixels are one vec4.
#extension GL_EXT_control_flow_attributes : require
#include "shaders/idg/idg.h"

layout(local_size_x = idg_workgroup) in;
layout(constant_id = 0) const int side = 16;
const int half_side = side / 2;
const int quads = half_side * half_side;

struct Quad {
  vec4 real;
  vec4 imag;
};

Quad times(Quad a, Quad b) {
  return Quad(a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real);
}

Quad plus(Quad a, Quad b) {
  return Quad(a.real + b.real, a.imag + b.imag);
}

Quad repeated(vec2 value) {
  return Quad(value.xxxx, value.yyyy);
}

// exp(2 pi i turns). A shader's own sine may be good to 2^-11 only.
Quad turned(vec4 turns) {
  vec4 x = turns - roundEven(turns);
  vec4 y = x * x;
  return Quad(1 + y * (idg_cos_1 + y * (idg_cos_2 + y * (idg_cos_3 + y * (idg_cos_4 +
              y * (idg_cos_5 + y * idg_cos_6))))),
              x * (idg_sin_0 + y * (idg_sin_1 + y * (idg_sin_2 + y * (idg_sin_3 + y * (idg_sin_4 +
              y * (idg_sin_5 + y * idg_sin_6)))))));
}

// exp(-2 pi i turns)
vec2 turned_back(float turns) {
  Quad all = turned(vec4(-turns));
  return vec2(all.real.x, all.imag.x);
}

// The fringe at a quad's four pixels, from its factors along u, v and w at the first.
Quad mirrored(vec2 u, vec2 v, vec2 w) {
  vec2 real = w.x * u.x + vec2(-1, 1) * (w.y * u.y);
  vec2 imag = w.y * u.x + vec2(1, -1) * (w.x * u.y);
  return Quad(vec4(real * v.x - imag * v.y, real * v.x + imag * v.y),
              vec4(imag * v.x + real * v.y, imag * v.x - real * v.y));
}

// Turns for a cell, at the ith pixel from a subgrid's centre.
float place_of(int i) {
  return (float(i) + 0.5) / float(side);
}

// An image that a Fourier transform takes has its pixels in rows along v.
ivec4 pixels_of(int subgrid, int quad) {
  int i = quad / half_side;
  int j = quad % half_side;
  return subgrid * side * side + (half_side + ivec4(i, -1 - i, i, -1 - i)) * side + half_side +
         ivec4(j, j, -1 - j, -1 - j);
}
