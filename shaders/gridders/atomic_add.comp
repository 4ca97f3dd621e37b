#version 450
#define FLOAT_ATOMICS
#include "shaders/gridders/atomic.glsl"
