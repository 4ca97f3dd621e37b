#version 450

// Subtracts the newest component from the residual, and finds each workgroup's peak as it goes.
// Before the first component it only finds the peaks.

#define SCAN_WRITES_IMAGE
#include "shaders/backend/pixel_scan.glsl"
#include "shaders/clean/clean.h"
#include "shaders/clean/peak.glsl"

layout(push_constant) uniform Push { HogbomSubtractParameters parameters; };
layout(binding = 3) readonly buffer State { MinorState state; };
layout(binding = 4) buffer Peaks {
  PixelValue newest;
  Peak peaks[];
};
#define PSF_BINDING 5
#include "shaders/clean/psf.glsl"

bool reaches_workgroup(PixelValue component) {
  int first_row = parameters.band.first_row + scan_rows * int(gl_WorkGroupID.y);
  int first_psf_row = first_row - component.y + parameters.psf.centre_y;
  return first_psf_row > -scan_rows && first_psf_row < parameters.psf.height;
}

void main() {
  PixelValue component = newest;
  // Rows that the PSF does not reach keep the peak that they had.
  if (state.status != status_running) return;
  if (state.components > 0 && !reaches_workgroup(component)) return;

  prepare_workgroup_peak();
  Row row = scan_row(parameters.band);
  Peak own = no_peak;
  for (int x = first_x(row); x < row.end; x += scan_step) {
    vec4 response = psf_quad_at(parameters.psf, ivec2(x - component.x, row.y - component.y));
    vec4 values = mix(vec4(0), image[quad_at(row, x)] - component.value * response, on_sky(row, x));
    image[quad_at(row, x)] = values;
    values = mix(vec4(0), values, admitted(row, x));
    for (int i = 0; i < 4; ++i) own = higher(own, peak_at(ivec2(x + i, row.y), values[i]));
  }
  Peak peak = workgroup_peak(own, 0);
  if (gl_LocalInvocationIndex == 0) peaks[parameters.band.first_group + gl_WorkGroupID.y] = peak;
}
