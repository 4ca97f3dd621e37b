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

const int romein_small = 0;
const int romein_large = 1;

SHARED_END

#endif
