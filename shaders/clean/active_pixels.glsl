// The active pixels of a single plane, which the workgroup holds in registers for a whole round.

#include "shaders/clean/active.glsl"
#include "shaders/clean/psf.glsl"

/// Beyond the reach of the PSF, so that the residual there stays zero.
const ivec2 nowhere = ivec2(1 << 20);

ivec2 positions[per_invocation];
float residuals[per_invocation];

void load_active_pixels() {
  [[unroll]] for (int k = 0; k < per_invocation; ++k) {
    int entry = active_entry(k);
    Peak pixel = candidate(max(entry, 0));
    positions[k] = entry >= 0 ? position_of(pixel) : nowhere;
    residuals[k] = entry >= 0 ? value_of(pixel) : 0.0;
  }
}

Peak active_peak() {
  Peak own = no_peak;
  [[unroll]] for (int k = 0; k < per_invocation; ++k) {
    own = higher(own, peak_at(positions[k], residuals[k]));
  }
  return workgroup_peak(own);
}

void subtract_from_active(PsfWindow psf, ivec2 position, float flux) {
  [[unroll]] for (int k = 0; k < per_invocation; ++k) {
    // Rounded just as in hogbom_subtract.comp.
    precise float left = residuals[k] - flux * psf_at(psf, positions[k] - position);
    residuals[k] = left;
  }
}
