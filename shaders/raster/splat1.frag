#version 450
#define PLANES 1
#include "shaders/raster/splat.glsl"
