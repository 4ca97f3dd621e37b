#version 450
#include "shaders/gridders/atomic.glsl"
