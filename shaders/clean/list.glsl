// What the two shaders of a list's round share. Constants 1 to 3 are those of active.glsl.

#include "shaders/clean/list.h"
#define STATE_BINDING 0
#include "shaders/clean/state.glsl"

layout(push_constant) uniform Push { ListParameters parameters; };

layout(constant_id = 0) const int negatives = negatives_allow;
layout(constant_id = 4) const int members = 1;
layout(constant_id = 5) const int products = 1;
layout(constant_id = 6) const int peak_rows = 1;
layout(constant_id = 7) const int taylor = 0;
layout(constant_id = 8) const int diagonal = 0;  // Whether to_peak is.
layout(constant_id = 9) const int searched = 1;  // A bit for each product in which peaks are sought.
layout(constant_id = 10) const int first_searched = 0;
const int planes = members * products;
/// How many of a component's fluxes show in each plane.
const int seen = taylor != 0 ? members : 1;

layout(binding = 2) readonly buffer Psfs { float psfs[]; };
layout(binding = 3) uniform samplerBuffer places;  // x, y and the weight
layout(binding = 4) uniform samplerBuffer to_peak;

/// The shader defines it, and what `where` means.
float residual(int plane, int where);

/// A component's x, y and fluxes begin here in `numbers`.
int logged_at(int component) {
  return parameters.log + component * (2 + planes);
}

/// The `j`th flux that shows in a plane.
float logged_flux(int component, int plane, int j) {
  int source = taylor != 0 ? j * products + plane % products : plane;
  return numbers[logged_at(component) + 2 + source];
}

/// The PSF through which it shows.
float response(int plane, int j, vec2 offset) {
  ivec2 shape = ivec2(parameters.psf_width, parameters.psf_height);
  ivec2 at = ivec2(offset) + shape / 2;
  bool inside = all(lessThan(uvec2(at), uvec2(shape)));
  int row = (plane / products + j) * shape.y + at.y;
  float value = psfs[inside ? row * parameters.psf_pitch + at.x : 0];
  return inside ? value : 0.0;
}

/// A row of to_peak, times one product's residuals.
float combined(int part, int where) {
  float sum = 0;
  for (int i = 0; i < (diagonal != 0 ? 1 : members); ++i) {
    int j = diagonal != 0 ? part / products : i;
    sum += texelFetch(to_peak, part / products * members + j).x *
           residual(j * products + part % products, where);
  }
  return sum;
}

float peak_value(int where, float weight) {
  float value = combined(first_searched, where);
  if (peak_rows * products > 1) {
    float squares = value * value;
    for (int part = first_searched + 1; part < peak_rows * products; ++part) {
      float other = combined(part, where);
      squares += (searched >> (part % products) & 1) != 0 ? other * other : 0.0;
    }
    value = value < 0 ? -sqrt(squares) : sqrt(squares);
  }
  return negatives == negatives_skip && value < 0 ? 0 : value * weight;
}
