#version 450
#define FLOAT_ATOMICS
#include "shaders/projection/atomic.glsl"
