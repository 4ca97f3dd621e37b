// What the grid transform's host code and shaders agree on.
#ifndef UVSPLAT_FOURIER_H
#define UVSPLAT_FOURIER_H

#include "shaders/shared/interop.h"

SHARED_BEGIN

const int fourier_workgroup = 64;

// One side of a transform: rows of a buffer, in which `column` is element `first` of the transform.
struct FourierParameters {
  int first;
  int count;
  int column;
  int pitch;  // In the shader's own elements.
  int rows;
  // Where the rows are an image's:
  int screen_row;        // The first row's distance from the centre, with its sign.
  int first_screen_row;  // The distance at which the bound screen table begins.
  int screen_pitch;
  uint plane_steps;
};

SHARED_END

#endif
