#version 450
// An image or a grid, through a stretch and a colour map, with contours.
#include "shaders/view/plane.glsl"

layout(constant_id = 0) const int quantity = show_value;
layout(constant_id = 1) const int sampling = sample_nearest;
layout(constant_id = 2) const int stretch = stretch_linear;
layout(constant_id = 3) const int contoured = 0;
layout(binding = 1) uniform sampler1DArray palettes;

const float not_a_phase = 1e38;

float value_at(vec2 where) {
  vec2 pixel = pixel_at(where);
  if (quantity == show_amplitude) return length(pixel);
  if (quantity == show_phase) return pixel == vec2(0) ? not_a_phase : degrees(atan(pixel.y, pixel.x));
  return pixel.x;
}

float interpolated() {
  vec2 corner = floor(place);
  vec2 past = place - corner;
  return mix(mix(value_at(corner), value_at(corner + vec2(1, 0)), past.x),
             mix(value_at(corner + vec2(0, 1)), value_at(corner + 1), past.x), past.y);
}

// A point source must survive shrinking, and the noise must not brighten.
float gathered() {
  vec2 first = place - 0.5 * (plane.taps - 1) * plane.tap_step;
  float sum = 0;
  float extreme = 0;
  for (int y = 0; y < plane.taps; ++y) {
    for (int x = 0; x < plane.taps; ++x) {
      float height = value_at(first + vec2(x, y) * plane.tap_step) - plane.centre;
      sum += height;
      extreme = abs(height) > abs(extreme) ? height : extreme;
    }
  }
  return plane.centre + (abs(extreme) > plane.significant ? extreme : sum / (plane.taps * plane.taps));
}

float curve(float value) {
  if (stretch == stretch_log) return log(1 + (value - plane.low) * plane.per_softening);
  if (stretch == stretch_sqrt) return sqrt(value - plane.low);
  if (stretch == stretch_asinh) {
    float height = (value - plane.centre) * plane.per_softening;
    return sign(height) * log(abs(height) + sqrt(height * height + 1));
  }
  return value;
}

vec3 with_contours(vec3 beneath, float value) {
  bool on_light = dot(beneath, vec3(0.3, 0.6, 0.1)) > 0.6;
  return mix(beneath, value < 0 ? negative_contour : vec3(on_light ? 0.1 : 1), contour_cover(value));
}

void main() {
  float value = sampling == sample_gather   ? gathered()
                : sampling == sample_smooth ? interpolated()
                                            : value_at(place);
  float risen = curve(clamp(value, plane.low, plane.high)) - plane.curve_at_low;
  int shade = clamp(int(risen * plane.shades_per_curve), 0, palette_steps - 1);
  vec3 shown = texelFetch(palettes, ivec2(shade, plane.palette), 0).rgb;
  if (contoured != 0) shown = with_contours(shown, sampling == sample_smooth ? value : interpolated());

  vec2 offset = (floor(place + 0.5) - vec2(plane.sky_x, plane.sky_y)) * plane.pixel_rad;
  bool blank = isnan(value) || abs(value) >= not_a_phase || dot(offset, offset) >= 1;
  result = blank ? unpackUnorm4x8(plane.blank) : vec4(shown, 1);
}
