#ifndef UVSPLAT_RESAMPLE_H
#define UVSPLAT_RESAMPLE_H

#include "shaders/shared/interop.h"

SHARED_BEGIN

const int resample_workgroup = 64;

/// Pitches and columns are counted in quads of pixels.
struct ResampleParameters {
  int taps;
  int first_group;
  int first_source_row;  ///< Of those that are bound.
  int source_pitch;
  int first_source_column;
  int target_rows;  ///< That are bound.
  int target_pitch;
};

SHARED_END

#endif
