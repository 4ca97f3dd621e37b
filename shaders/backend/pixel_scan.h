#ifndef UVSPLAT_PIXEL_SCAN_H
#define UVSPLAT_PIXEL_SCAN_H

#include "shaders/shared/interop.h"

SHARED_BEGIN

// A workgroup takes a few rows, and a few invocations walk along each row side by side, four pixels
// at a time. That is sequential for a software driver, and coalesced for a GPU.
const int scan_lanes = 8;
const int scan_rows = 8;
const int scan_invocations = scan_lanes * scan_rows;
const int scan_step = 4 * scan_lanes;

/// The rows that one dispatch has bound.
struct ScanBand {
  int first_row;
  int rows;
  int pitch;
  int first_group;  ///< How many workgroups the bands before it have.
};

SHARED_END

#endif
