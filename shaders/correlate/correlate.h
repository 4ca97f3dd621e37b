#ifndef UVSPLAT_CORRELATE_H
#define UVSPLAT_CORRELATE_H

#include "shaders/shared/interop.h"

SHARED_BEGIN

const int correlate_group_size = 128;
const int baselines_per_group = 16;
/// A baseline's four complex sums, and then what rounding took from them.
const int floats_per_baseline = 16;

struct ArrangeParameters {
  int antennas;
  int pols;
  int spectra;
  int fft_length;
  int band_channels;
  int first_bin;
  int averaged;
  int count;  ///< Output channels × antennas × averaged × spectra.
};

/// A term is one spectrum of one of the channels that are averaged.
struct MultiplyParameters {
  int antennas;
  int baselines;
  int terms;
  int first_term;
  int end_term;
  int run;  ///< How many terms are summed in plain floats.
  int first_channel;
  int channel_pitch;  ///< In vectors of four floats.
};

SHARED_END

#endif
