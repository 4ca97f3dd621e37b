// Reading a band of a plane's rows. Pixel centres lie on whole numbers.
#include "shaders/view/view.h"

layout(push_constant) uniform Parameters { PlaneParameters plane; };
layout(binding = 0) uniform samplerBuffer pixels;
layout(location = 0) in vec2 place;
layout(location = 1) in vec4 colour;
layout(location = 0) out vec4 result;

vec2 pixel_at(vec2 where) {
  ivec2 at = clamp(ivec2(floor(where + 0.5)), ivec2(0, plane.first_row),
                   ivec2(plane.width - 1, plane.last_row));
  return texelFetch(pixels, (at.y - plane.first_row) * plane.pitch + at.x).rg;
}

const vec3 negative_contour = vec3(0.35, 0.65, 1);

// How much of this fragment a contour covers. Levels double from the lowest.
float contour_cover(float value) {
  float height = abs(value) / plane.lowest_contour;
  float level = exp2(max(round(log2(max(height, 0.5))), 0));
  float away = abs(height - level) / max(length(vec2(dFdx(height), dFdy(height))), 1e-6);
  return 0.8 * clamp(1 - away, 0, 1);
}
