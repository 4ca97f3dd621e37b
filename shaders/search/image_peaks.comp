#version 450
// Reduces each image's columns to the four numbers that leave the device.
#include "shaders/search/parameters.glsl"

struct Peak {
  float value;
  float sum_of_squares;
  int l_index;
  int m_index;
};

layout(local_size_x = 2 * search_planes) in;
layout(binding = 0) readonly buffer Columns { vec4 columns[]; };
layout(binding = 1) writeonly buffer Peaks { Peak peaks[]; };

void main() {
  const int image = int(gl_GlobalInvocationID.x);
  Peak peak = Peak(0, 0, 0, 0);
  for (int x = 0; x < given.side; ++x) {
    const vec4 column = columns[image * given.side + x];
    peak.sum_of_squares += column.y;
    if (column.x > peak.value) peak = Peak(column.x, peak.sum_of_squares, x, int(column.z));
  }
  peaks[image] = peak;
}
