// For one quadrant of the image: the w-screen's phase at the origin plane and for each step, and
// the taper correction, which is zero off the sky.
layout(binding = 2) readonly buffer Screens { uvec4 screens[]; };

// x counts from the image's centre.
vec2 screen(int row, int x) {
  int y = abs(parameters.screen_row + row) - parameters.first_screen_row;
  uvec4 entry = screens[y * parameters.screen_pitch + min(abs(x), parameters.screen_pitch - 1)];
  return uintBitsToFloat(entry.z) * phasor(entry.x + entry.y * parameters.plane_steps);
}
