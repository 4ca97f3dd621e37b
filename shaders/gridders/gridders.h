// What the compute gridders' host code and shaders agree on.
#ifndef UVSPLAT_GRIDDERS_H
#define UVSPLAT_GRIDDERS_H

#include "shaders/shared/interop.h"

SHARED_BEGIN

// So many neighbouring invocations share their look-ups. It is the narrowest usual subgroup.
const int team_size = 8;

// A sub-grid of `gather` is a team wide and a team high, and its workgroup has a team for each row.
const int subgrid_pixels = team_size / 2;
const int whole_subgrids = 0;
const int subdivided_subgrids = 1;
// A sub-grid is subdivided when one of its rows has more samples to visit than this.
const int crowded_row = 1024;

// The sorted items of one round of one slab, and the sub-grids that they may reach.
struct SubgridGroup {
  int first;
  int end;
  int batch_first;
  int first_strip;
  int first_row;
  int per_strip;
  int subgrids;
  int counts[2];  // Of those that they do reach, for each variant.
  int list_at[2];
};

struct SubgridParameters {
  int first_group;
  int kernel_pixels;
  int strips;  // That can reach a sub-grid.
  int writes;
};

const int romein_small = 0;
const int romein_large = 1;

SHARED_END

#endif
