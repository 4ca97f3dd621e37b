#ifndef UVSPLAT_CLARK_H
#define UVSPLAT_CLARK_H

#include "shaders/clean/clean.h"

SHARED_BEGIN

/// The list reaches below its floor, to catch the pixels that cleaning others lifts above it.
const float list_depth = 0.75F;
/// How far below the floor the sidelobes that the small patch leaves out must stay.
const float small_patch_margin = 20.0F;
/// Even with grating lobes outside the patch, each list must be cleaned a little.
const float highest_exterior_sidelobe = 0.9F;

// The member of the state that gets the largest magnitude.
const int largest_as_top = 0;
const int largest_as_small_sidelobe = 1;
const int largest_as_large_sidelobe = 2;

struct LargestParameters {
  ScanBand band;
  int member;
  int hidden_x;
  int hidden_y;
  int hidden_width;
  int hidden_height;
};

/// For the histogram of an image, and for listing its pixels.
struct SelectParameters {
  ScanBand band;
  uint min_magnitude;
  int capacity;
};

struct RoundParameters {
  MinorLimits limits;
  PsfWindow small_patch;
  PsfWindow large_patch;
};

struct SubtractParameters {
  ScanBand band;
  PsfWindow psf;
  int first_component;
  int end_component;
};

SHARED_END

#endif
