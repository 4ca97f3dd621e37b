#ifndef UVSPLAT_PIXEL_OPERATIONS_H
#define UVSPLAT_PIXEL_OPERATIONS_H

#include "shaders/backend/pixel_scan.h"

SHARED_BEGIN

// The first five are in the order of PixelOperation.
const int operation_assign = 0;
const int operation_add = 1;
const int operation_hypot = 2;
const int operation_multiply = 3;
const int operation_positive = 4;
const int operation_thin = 5;

struct ApplyParameters {
  ScanBand band;
  float factor;
  int step;  ///< With x and y, which are less than it: the lattice that thinning keeps.
  int x;
  int y;
};

const int point_invocations = 64;

struct PointToAdd {
  int index;  ///< From the start of the bound rows.
  float value;
};

struct PointParameters {
  int first;
  int count;
};

/// An image's blocks of `side` × `side` pixels.
struct BlockParameters {
  ScanBand band;
  int side;
  int columns;
  int rows;
};

/// Of one row of one block.
struct RowSquares {
  float sum;
  int pixels;
};

struct NonzeroParameters {
  ScanBand band;
  int capacity;
};

struct NonzeroPixel {
  int x;
  int y;
  float value;
};

struct SmoothParameters {
  ScanBand band;
  float factor;
  int step;  ///< Of the CoarseGrid.
  int columns;
};

SHARED_END

#endif
