// What the general minor cycle's primitives share with their shaders.
#ifndef UVSPLAT_LIST_H
#define UVSPLAT_LIST_H

#include "shaders/clean/clean.h"

SHARED_BEGIN

const int max_list_groups = 256;

const int negatives_allow = 0;
const int negatives_skip = 1;
const int negatives_stop = 2;

/// As minor::ListProblem. The PSFs lie one after another, each with its own rows.
struct ListParameters {
  MinorLimits limits;
  int size;
  int psf_width;
  int psf_height;
  int psf_pitch;
};

struct GatherParameters {
  int first_row;
  int rows;
  int pitch;
  int count;
};

/// A box of the target, and some rows of the source. Both bindings begin at their first row.
struct CopiesParameters {
  int first_place;
  int end_place;
  int first_x;
  int first_y;
  int source_centre_x;
  int source_centre_y;  ///< Counted from its first bound row.
  int source_width;
  int source_rows;
  int source_pitch;
  int target_pitch;
};

/// Some rows of a minor::SpectrumProduct.
struct MultiplyParameters {
  int first_u;
  int first_v;
  int count;
  int column;
  int pitch;
  int grid_width;
  int grid_height;
  int has_second;
  float steps_per_cycle;
  int last_step;
};

SHARED_END

#endif
