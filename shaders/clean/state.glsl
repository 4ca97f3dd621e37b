// Binds a MinorCycle's buffer at STATE_BINDING.

#include "shaders/clean/clean.h"
#include "shaders/shared/magnitude.glsl"

#ifndef STATE_ACCESS
#define STATE_ACCESS
#endif

layout(binding = STATE_BINDING) STATE_ACCESS buffer State {
  MinorState state;
  uint counts[histogram_bins];
  float numbers[];
};

/// The first bin also takes all that is above the top.
void count_magnitude(uint magnitude, uint top) {
  uint bin = (top - min(magnitude, top)) >> bin_shift;
  if (magnitude != 0 && bin < histogram_bins) atomicAdd(counts[bin], 1);
}
