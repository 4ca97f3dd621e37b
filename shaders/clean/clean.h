// What the minor cycles share with their shaders. A magnitude is the bits of a float's absolute
// value, as in shaders/shared/magnitude.glsl.
//
// They all work in rounds of two dispatches. In one, many workgroups subtract the last round's
// components from some candidates, and count those by magnitude. In the other, one workgroup makes
// the brightest candidates active, and takes components from them in a loop.
#ifndef UVSPLAT_CLEAN_H
#define UVSPLAT_CLEAN_H

#include "shaders/backend/pixel_scan.h"

SHARED_BEGIN

/// Peaks carry both coordinates in one word.
const int coordinate_bits = 16;
/// The most elements that every device allows in a texel buffer.
const int max_listed = 65536;
const int list_invocations = 64;
/// As many as leave room in the least shared memory.
const int max_active = 2048;
/// Bounds the time and the loop count of one dispatch.
const int max_round_components = 4096;
/// A peak this many times the lowest so far means divergence.
const float divergent_growth = 2.0F;

// The histogram counts down from a top magnitude, with 512 bins to a factor of two.
const int bin_shift = 14;
const int histogram_bins = 8192;
const uint octave = 1U << 23;

/// A component and its flux, or a listed pixel and its residual. It is also one RGBA32 texel.
struct PixelValue {
  int x;
  int y;
  float value;
  uint peak_magnitude;  ///< For one of Högbom's components, what it was taken at.
};

/// Ordered by magnitude and then, so that ties break alike on every run, by row and column.
struct Peak {
  uint key;  ///< The magnitude, and then the top bit of y, inverted. The higher wins.
  uint tag;  ///< The rest of y, x and the sign. The lower wins.
};

const int status_running = 0;
const int status_below_floor = 1;
const int status_component_limit = 2;
const int status_diverged = 3;
const int status_log_full = 4;

struct MinorLimits {
  float gain;
  int max_components;
};

/// Högbom's newest components, which follow the log until the whole residual has borne them out.
struct Trial {
  int end;
  int first_wrong;
  int withdrawn;       ///< Whether they are to be added back.
  int max_components;  ///< For the next trial.
};

/// A minor cycle's progress. Once the status changes, the dispatches still to come do nothing.
/// In its buffer, the histogram follows.
struct MinorState {
  int status;
  int components;
  float lowest_peak;
  uint floor_magnitude;  ///< The least that is worth a component.
  uint top_magnitude;
  int candidates;
  int logged;        ///< Entries in the log of components.
  int first_logged;  ///< By the last round.

  // For listing the pixels of an image.
  uint list_magnitude;  ///< The list is complete down to this.
  uint peak_position;
  uint small_sidelobe;  ///< The PSF's largest magnitude outside the small patch.
  uint large_sidelobe;
  int small_patch_serves;

  Trial trial;
};

const int psf_tile_bits = 12;
const int psf_tile_side = 1 << psf_tile_bits;

/// A rectangle of the PSF, in a texel buffer or as square tiles in the layers of a texture.
struct PsfWindow {
  int centre_x;
  int centre_y;
  int first_x;  ///< The PSF counts as zero outside this part of the rectangle.
  int first_y;
  int width;
  int height;
  int origin;  ///< Of the rectangle in the texel buffer.
  int pitch;
  int tiles_across;
};

/// A row has a candidate for each pixel that the scan looks at side by side.
const int candidates_a_row = scan_step;

struct HogbomSubtractParameters {
  ScanBand band;
  PsfWindow psf;
};

struct HogbomIterateParameters {
  MinorLimits limits;
  PsfWindow psf;
  int longest_trial;
};

SHARED_END

#endif
