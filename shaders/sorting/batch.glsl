// For shaders with an invocation for each sorted sample of a batch.
#include "shaders/shared/complex.glsl"
#include "shaders/sorting/rows.glsl"

layout(local_size_x = sorting_workgroup) in;
layout(push_constant) uniform Block { PackParameters parameters; };
layout(binding = 1) uniform usamplerBuffer sources;  // Each sample's number in its page.
