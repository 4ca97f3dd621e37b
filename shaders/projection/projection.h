// What projection's host code and shaders agree on.
#ifndef UVSPLAT_PROJECTION_H
#define UVSPLAT_PROJECTION_H

#include "shaders/shared/interop.h"

SHARED_BEGIN

const int projection_workgroup = 64;

// Of a place along u or v. The bits above count cells.
const int cell_fraction_bits = 22;
// Samples are grouped by the square of this many cells in which their kernels start.
const int bin_cells = 8;
// How many samples of a track Romein's threads follow.
const int track_samples = 64;

// The canvas has a column for each v and a row for each u, and begins at the tile's first cell.
struct ConvolveParameters {
  int begin;  // The batch's samples, in the bindings.
  int end;
  int width;   // Of their kernels.
  int planes;  // In their set.
  int canvas_side;
  int x;  // The cells that they cover.
  int y;
  int columns;
  int rows;
  int first_row;  // The rows of each kernel to degrid.
  int end_row;
  int grid_pitch;
  int grid_column;
  float entries;   // Of the table, for each cell.
  float per_side;  // The reciprocals of the texture's sides.
  float per_layer;
};

// A line is one row of a two-dimensional transform. Each is transformed once for every phase, which
// is the fraction of a cell that its outputs are shifted by.
struct TableParameters {
  int first_line;
  int lines;
  int period;
  int reach;  // A line's inputs run from -reach, or from 0 if they are even, to reach.
  int sides;
  int entries;
  int phases;
  uint phase_step;  // 2^32 / (entries * period).
  int side;         // Of a quadrant's table.
  // An output goes to its line's group and member, and its own side and distance, by these strides.
  int group_lines;
  int member_stride;
  int side_stride;
  int distance_stride;
  int first_plane;
};

SHARED_END

#endif
