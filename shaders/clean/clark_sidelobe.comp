#version 450

// Finds the PSF's largest magnitude outside the patch.

#include "shaders/backend/pixel_scan.glsl"
#include "shaders/clean/clark.h"
#include "shaders/shared/magnitude.glsl"

layout(push_constant) uniform Push { SidelobeParameters parameters; };
layout(binding = 3) buffer Result { uint sidelobe; };

void main() {
  Row row = scan_row(parameters.band);
  bool crosses_patch = uint(row.y - parameters.patch_y) < uint(parameters.patch_height);
  uvec4 hidden_width = uvec4(crosses_patch ? parameters.patch_width : 0);
  uvec4 highest = uvec4(0);
  for (int x = first_x(row); x < row.end; x += scan_step) {
    bvec4 hidden = lessThan(uvec4(x - parameters.patch_x + ivec4(0, 1, 2, 3)), hidden_width);
    highest = max(highest, magnitude_of(mix(image[quad_at(row, x)], vec4(0), hidden)));
  }
  atomicMax(sidelobe, max(max(highest.x, highest.y), max(highest.z, highest.w)));
}
