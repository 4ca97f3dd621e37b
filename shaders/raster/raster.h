// What the raster gridder's host code and shaders agree on.
#ifndef UVSPLAT_RASTER_H
#define UVSPLAT_RASTER_H

#include "shaders/shared/interop.h"

SHARED_BEGIN

const int raster_workgroup = 64;

// A pixel holds 2 x 2 cells of a plane in two attachments: one for each of its rows of u, with two
// complex cells along v in the four channels.
const int max_planes_per_pass = 4;

// A sample's record is a uvec4. The top bits of x and y are its place in its bin along v and u,
// their low bits together are its place in its slab of w, and z and w are its value.
const int place_bits = 22;
const int half_w_bits = 32 - place_bits;

// A sprite's or a sample's address is, from the top: slab, pixel row, pixel column.
const int pixel_bits = 9;

// How lookup.glsl finds the kernel's taps.
const int lookup_linear = 0;
const int lookup_nearest = 1;
const int lookup_semicircle = 2;
const int lookup_series = 3;

// The kernel table begins with this many taps of zero, for the cells ahead of a sample's first.
const int taps_before = 5;
const int plane_steps = 2048;

struct SplatParameters {
  int first_plane;
  int begin;  // The samples to degrid.
  int end;
  int first_slot;  // The planes that they touch, counted from first_plane.
  int end_slot;
  // Where several products are drawn, sample i's value is texel 2 i + value_offset. For a product
  // whose bit is set in bare_values, it is texel i.
  int value_offset;
  int bare_values;
};

struct ResolveParameters {
  int x;  // The pixels to add.
  int y;
  int width;
  int layer;
  int grid_pitch;  // In pairs of cells.
  int grid_column;
  int shift_x;  // They were drawn so far before their places.
  int shift_y;
};

struct SelectParameters {
  int count;
  int source;
  int subtracts;  // Whether the prediction is taken from the source.
  int bare;       // Whether the target holds values alone, and not records.
  // For a term of a sum: it is multiplied by factor * x^power, and may be added to the target.
  float factor;
  int power;
  int adds;
};
const int select_data = 0;
const int select_ones = 1;
const int select_zeros = 2;

SHARED_END

#endif
