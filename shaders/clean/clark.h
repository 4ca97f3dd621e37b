#ifndef UVSPLAT_CLARK_H
#define UVSPLAT_CLARK_H

#include "shaders/clean/clean.h"

SHARED_BEGIN

// Histograms count down from the peak's magnitude, with 512 bins to a factor of two.
const int bin_shift = 14;
const int image_bins = 8192;
const int list_bins = 2048;

const int active_invocations = 64;
const int active_per_invocation = 8;
const int max_active = active_invocations * active_per_invocation;
/// Bounds the time and the loop count of one dispatch.
const int max_iterations_a_round = 4096;
const int updated_per_invocation = 8;

/// For the histogram of an image, and for listing its pixels.
struct SelectParameters {
  ScanBand band;
  uint peak_magnitude;
  uint floor_magnitude;
};

struct SidelobeParameters {
  ScanBand band;
  int patch_x;
  int patch_y;
  int patch_width;
  int patch_height;
};

struct RoundParameters {
  MinorLimits limits;
  PsfWindow psf;
  int listed;
};

/// A round makes the brightest listed pixels active, cleans them, and updates the list.
struct RoundState {
  int active_pixels;
  uint floor_magnitude;  ///< Every listed pixel that is not active is below this.
  int first_logged;
};

struct SubtractParameters {
  ScanBand band;
  PsfWindow psf;
  int first_component;
  int end_component;
};

SHARED_END

#endif
