// What both deconvolvers share with their shaders. A magnitude is the bits of a float's absolute
// value, as in shaders/shared/magnitude.glsl.
#ifndef UVSPLAT_CLEAN_H
#define UVSPLAT_CLEAN_H

#include "shaders/backend/pixel_scan.h"

SHARED_BEGIN

/// Peaks carry both coordinates in one word.
const int coordinate_bits = 15;
/// The most elements that every device allows in a texel buffer.
const int max_listed = 65536;
const int list_invocations = 64;
/// A peak this many times the lowest so far means divergence.
const float divergent_growth = 2.0F;

/// A component and its flux, or a listed pixel and its residual. It is also one RGBA32 texel.
struct PixelValue {
  int x;
  int y;
  float value;
  int padding;
};

/// Ordered by magnitude and then, so that ties break alike on every run, by the lower tag.
struct Peak {
  uint magnitude;
  uint tag;  ///< From the top: y, x, the sign, and one bit that is the caller's.
};

const int status_running = 0;
const int status_below_floor = 1;
const int status_component_limit = 2;
const int status_diverged = 3;
const int status_log_full = 4;

struct MinorLimits {
  float gain;
  uint floor_magnitude;  ///< The least that is worth a component.
  int max_components;
};

/// A minor cycle's progress. Once the status changes, the dispatches still to come do nothing.
struct MinorState {
  int status;
  int components;
  int logged;  ///< Entries in the log of components.
  float lowest_peak;
};

const int psf_tile_bits = 11;
const int psf_tile_side = 1 << psf_tile_bits;

/// A rectangle of the PSF, in a texel buffer or as square tiles in the layers of a texture.
struct PsfWindow {
  int centre_x;
  int centre_y;
  int width;
  int height;
  int origin;  ///< Of the rectangle in the texel buffer.
  int pitch;
  int tiles_across;
};

struct HogbomSubtractParameters {
  ScanBand band;
  PsfWindow psf;
};

struct HogbomPickParameters {
  MinorLimits limits;
  int groups;
};

SHARED_END

#endif
