// What the shaders that make kernels share.
#include "shaders/projection/projection.h"
#include "shaders/shared/complex.glsl"

layout(local_size_x = projection_workgroup) in;
layout(push_constant) uniform Block { TableParameters parameters; };

int line_inputs() {
  return parameters.sides * parameters.reach + 1;
}
