#version 450
#define FLOAT_ATOMICS
#include "shaders/projection/romein.glsl"
