#version 450
#include "shaders/projection/atomic.glsl"
