// What the general minor cycle's primitives share with their shaders.
#ifndef UVSPLAT_LIST_H
#define UVSPLAT_LIST_H

#include "shaders/clean/clean.h"

SHARED_BEGIN

/// What one invocation keeps in registers.
const int max_held_residuals = 32;

const int negatives_allow = 0;
const int negatives_skip = 1;
const int negatives_stop = 2;

/// As minor::ListProblem. The PSFs lie one after another, each with its own rows.
struct ListParameters {
  int max_components;
  int round_components;
  int size;
  int psf_width;
  int psf_height;
  int psf_pitch;
  // Where these begin in the state's numbers. The matrix to_flux comes first.
  int shown;    ///< The residuals at the newest component.
  int peaks;    ///< Of each entry.
  int log;      ///< Of the last round.
  int spilled;  ///< The active entries' residuals, if registers cannot hold them.
};

struct GatherParameters {
  int first_row;
  int rows;
  int pitch;
  int count;
};

/// Some rows of the target, and some of the source. Both bindings begin at their first row.
struct CopiesParameters {
  int first_y;
  int source_centre_x;
  int source_centre_y;  ///< Counted from its first bound row.
  int source_width;
  int source_pitch;
  int target_pitch;
};

/// The copies that reach a row of the target, and the columns that they cover.
struct CopiesRow {
  int first_x;
  int end_x;
  int first_place;
  int end_place;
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
