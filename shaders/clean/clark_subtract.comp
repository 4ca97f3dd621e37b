#version 450

// Subtracts a run of components from the whole residual.

#define SCAN_WRITES_IMAGE
#include "shaders/backend/pixel_scan.glsl"
#include "shaders/clean/clark.h"
#include "shaders/clean/pixel_list.glsl"

layout(push_constant) uniform Push { SubtractParameters parameters; };
layout(binding = 3) uniform usamplerBuffer components;
#define PSF_BINDING 4
#include "shaders/clean/psf.glsl"

void main() {
  Row row = scan_row(parameters.band);
  for (int x = first_x(row); x < row.end; x += scan_step) {
    vec4 values = image[quad_at(row, x)];
    for (int i = parameters.first_component; i < parameters.end_component; ++i) {
      PixelValue component = fetch_pixel(components, i);
      ivec2 offset = ivec2(x, row.y) - position_of(component);
      values -= component.value * psf_quad_at(parameters.psf, offset);
    }
    image[quad_at(row, x)] = mix(vec4(0), values, on_sky(row, x));
  }
}
