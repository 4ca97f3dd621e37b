// What the shaders that list an image's bright pixels share. The state's top is the image's peak.

#include "shaders/clean/clark.h"
#include "shaders/clean/state.glsl"

layout(push_constant) uniform Push { SelectParameters parameters; };

/// As large as what a patch of the PSF leaves out.
float patch_error(uint sidelobe, uint peak) {
  return uintBitsToFloat(min(sidelobe, magnitude_of(highest_exterior_sidelobe))) *
         uintBitsToFloat(peak);
}

/// How far down pixels are listed, if there is room.
uint wanted_magnitude() {
  float error = patch_error(state.large_sidelobe, state.top_magnitude);
  return max(parameters.min_magnitude, magnitude_of(list_depth * error) + 1);
}
