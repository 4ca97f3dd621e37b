#version 450

// For a device whose subgroups cannot swap values.

#include "shaders/correlate/correlate.h"

layout(local_size_x = correlate_group_size) in;

const int team_size = correlate_group_size / baselines_per_group;
shared vec4 parts[correlate_group_size];

int members() { return team_size; }
int member() { return int(gl_LocalInvocationID.x) % team_size; }
int teams() { return baselines_per_group; }
int team() { return int(gl_LocalInvocationID.x) / team_size; }

vec4 add_up(vec4 value) {
  parts[gl_LocalInvocationID.x] = value;
  barrier();
  vec4 total = vec4(0);
  for (int i = 0; i < team_size; ++i) total += parts[team() * team_size + i];
  barrier();
  return total;
}

#include "shaders/correlate/multiply.glsl"
