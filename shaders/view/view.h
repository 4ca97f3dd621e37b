// What the viewer's shaders are told.
#ifndef UVSPLAT_VIEW_H
#define UVSPLAT_VIEW_H

#include "shaders/shared/interop.h"

SHARED_BEGIN

const int palette_steps = 256;

const int show_value = 0;
const int show_amplitude = 1;
const int show_phase = 2;

const int sample_nearest = 0;
const int sample_smooth = 1;
const int sample_gather = 2;  // Several pixels fall in one of the screen's.

// In the order of StretchKind.
const int stretch_linear = 0;
const int stretch_log = 1;
const int stretch_sqrt = 2;
const int stretch_asinh = 3;

struct PlaneParameters {
  int width;
  int pitch;
  int first_row;  // Of those that are bound.
  int last_row;
  int taps;  // Along each axis, when gathering.
  float tap_step;
  float significant;  // A gathered extreme this far from the centre is shown in place of the mean.
  float low;
  float high;
  float centre;
  float per_softening;
  float curve_at_low;
  float shades_per_curve;
  int palette;
  float lowest_contour;
  float sky_x;  // The pixel at the phase centre.
  float sky_y;
  float pixel_rad;
  uint blank;  // The colour of what has no value.
};

struct PointParameters {
  float centre_x;
  float centre_y;
  float scale_x;
  float scale_y;
  float size;
  int against_distance;  // Amplitude against the distance from the origin, not v against u.
  int mirrored;
  int palette;
};

struct DensityParameters {
  float crowd;  // So many points in a pixel are shown at full brightness.
  uint background;
};

SHARED_END

#endif
