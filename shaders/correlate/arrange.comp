#version 450

// Turns each input's spectra into each channel's run of terms, and takes out the delay.

#include "shaders/correlate/correlate.h"
#include "shaders/shared/complex.glsl"

layout(local_size_x = correlate_group_size) in;
layout(push_constant) uniform Push { ArrangeParameters shape; };
layout(binding = 0) readonly buffer Spectra { vec2 spectra[]; };
layout(binding = 1) readonly buffer Factors { vec2 factors[]; };
layout(binding = 2) writeonly buffer Terms { vec4 terms[]; };

vec2 value_of(int source, int channel, int spectrum) {
  int fine = channel % shape.band_channels;
  int signal = channel / shape.band_channels * shape.antennas * shape.pols + source;
  int bin = (shape.first_bin + fine) % shape.fft_length;
  return times(spectra[(signal * shape.spectra + spectrum) * shape.fft_length + bin],
               factors[source * shape.band_channels + fine]);
}

void main() {
  int index = int(gl_GlobalInvocationID.y * gl_NumWorkGroups.x * correlate_group_size +
                  gl_GlobalInvocationID.x);
  if (index >= shape.count) return;
  int run = index / shape.spectra;
  int row = run / shape.averaged;
  int spectrum = index - run * shape.spectra;
  int channel = row / shape.antennas * shape.averaged + run - row * shape.averaged;
  int first = row % shape.antennas * shape.pols;
  terms[index] = vec4(value_of(first, channel, spectrum),
                      value_of(first + shape.pols - 1, channel, spectrum));
}
