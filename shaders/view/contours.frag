#version 450
// One image's contours, to lie over another.
#include "shaders/view/plane.glsl"

void main() {
  vec2 corner = floor(place);
  vec2 past = place - corner;
  float value = mix(mix(pixel_at(corner).x, pixel_at(corner + vec2(1, 0)).x, past.x),
                    mix(pixel_at(corner + vec2(0, 1)).x, pixel_at(corner + 1).x, past.x), past.y);
  float cover = contour_cover(value);
  result = vec4(value < 0 ? negative_contour : colour.rgb, isnan(cover) ? 0 : cover);
}
