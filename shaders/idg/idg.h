// What the host code, the vector code and the shaders of image-domain gridding agree on.
//
// A subgrid's pixels lie at ±(i + 1/2) / side of the padded field, and its cells at ±(k + 1/2) from
// its centre. Four pixels that mirror one another make a quad: in mirror m, bit 0 negates the place
// along u and bit 1 that along v. Quad i * side / 2 + j is the ith along u.
#ifndef UVSPLAT_IDG_H
#define UVSPLAT_IDG_H

#include "shaders/shared/interop.h"

SHARED_BEGIN

// Neighbouring channels of one row. Their places are from the subgrid's centre and the layer's w:
// u and v in cells, and w in wavelengths.
struct IdgRun {
  float u;
  float v;
  float w;
  int first_value;
  float step_u;
  float step_v;
  float step_w;
  int count_and_group;  // count + group * idg_run_counts
};

const int idg_longest_run = 16;
const int idg_run_counts = 32;

// The runs of a subgrid that see the sky through the same screens and beam.
struct IdgGroup {
  int first_run;
  int end_run;
  int subgrid;
  int pattern;
  int first_screen;
  int second_screen;
  float turns_per_tec;
  float handedness;  // -1 where the samples were conjugated, since their w was negative
};

struct IdgSubgrid {
  int first_group;
  int end_group;
  int first_u;  // Its first cell.
  int first_v;
  int colour;  // Subgrids of one colour in different places do not overlap.
};

// The polynomials of cos(2 pi x) - 1 and sin(2 pi x) / x in x * x, for x within ±1/2.
const float idg_cos_1 = -19.7392057F;
const float idg_cos_2 = 64.9391567F;
const float idg_cos_3 = -85.4506773F;
const float idg_cos_4 = 60.1712161F;
const float idg_cos_5 = -25.9790717F;
const float idg_cos_6 = 6.5427781F;
const float idg_sin_0 = 6.28318527F;
const float idg_sin_1 = -41.341697F;
const float idg_sin_2 = 81.6050236F;
const float idg_sin_3 = -76.7015377F;
const float idg_sin_4 = 42.0160758F;
const float idg_sin_5 = -14.8683227F;
const float idg_sin_6 = 3.19933884F;

const int idg_workgroup = 64;

// The passes of transform.comp. Each transforms along one axis, and swaps the two.
const int idg_between_images = 0;
const int idg_to_grid = 1;
const int idg_from_grid = 2;

struct IdgTransformParameters {
  int count;
  int first;    // In the list of the subgrids by colour.
  int first_u;  // The cell at the start of the grid's binding.
  int first_v;
  int pitch;
};

// A term of a Mueller element: its factor, times an element of one matrix and the conjugate of one
// of the other.
struct IdgTerm {
  int first;
  int second;
  float real;
  float imaginary;
};

struct IdgScreenParameters {
  IdgTerm terms[4];  // NOLINT(modernize-avoid-c-arrays)
  int count;         // Of subgrids or groups.
  int patterns;      // Where they begin among the tables, in quads.
};

SHARED_END

#endif
