#version 450
// A line along the edges of a mask's pixels.
#include "shaders/view/plane.glsl"

void main() {
  vec2 reach = vec2(plane.tap_step, -plane.tap_step);
  float inside = pixel_at(place + reach.xx).x + pixel_at(place + reach.xy).x +
                 pixel_at(place + reach.yx).x + pixel_at(place + reach.yy).x;
  result = vec4(colour.rgb, inside > 0 && inside < 4 ? colour.a : 0);
}
