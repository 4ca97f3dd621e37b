// A transform of length parts x part_length is done as `parts` transforms of part_length, which is
// a power of two that VkFFT does in one pass. Output k is element k / parts of part k % parts.
#extension GL_EXT_control_flow_attributes : require
#include "shaders/fourier/fourier.h"
#include "shaders/shared/complex.glsl"

layout(constant_id = 0) const int parts = 1;
layout(constant_id = 1) const int part_length = 64;
const int full_length = parts * part_length;

layout(local_size_x = fourier_workgroup) in;
layout(push_constant) uniform Block { FourierParameters parameters; };

// Where output k, from -full_length on, lies in the slab.
int slab_index(int row, int k) {
  uint wrapped = uint(k + full_length) % uint(full_length);
  return row * full_length + int(wrapped % uint(parts) * part_length + wrapped / uint(parts));
}
