// What the two shaders of a list's iteration share.

#include "shaders/clean/list.h"
#include "shaders/clean/peak.glsl"

layout(local_size_x = list_invocations) in;
layout(push_constant) uniform Push { ListParameters parameters; };

layout(constant_id = 0) const int members = 1;
layout(constant_id = 1) const int products = 1;
layout(constant_id = 2) const int peak_rows = 1;
layout(constant_id = 3) const int taylor = 0;
layout(constant_id = 4) const int negatives = negatives_allow;

layout(binding = 0) buffer State {
  MinorState state;
  int newest_entry;
  Peak peaks[max_list_groups];
  float newest_fluxes[];
};
layout(binding = 1) buffer Values { float values[]; };
layout(binding = 2) readonly buffer Matrices { float matrices[]; };  // to_peak, then to_flux

/// A row of the matrices, times one product's residuals at an entry of the list.
float combined(int row, int product, int entry) {
  float sum = 0;
  for (int j = 0; j < members; ++j) {
    sum += matrices[row * members + j] * values[(j * products + product) * parameters.size + entry];
  }
  return sum;
}
