#version 450
#extension GL_KHR_shader_subgroup_shuffle : require

#include "shaders/correlate/correlate.h"

layout(local_size_x = correlate_group_size) in;

// Some drivers run narrower subgroups than gl_SubgroupSize says.
int members() { return correlate_group_size / int(gl_NumSubgroups); }
int member() { return int(gl_SubgroupInvocationID); }
int teams() { return int(gl_NumSubgroups); }
int team() { return int(gl_SubgroupID); }

vec4 add_up(vec4 value) {
  for (uint step = 1; step < members(); step *= 2) value += subgroupShuffleXor(value, step);
  return value;
}

#include "shaders/correlate/multiply.glsl"
