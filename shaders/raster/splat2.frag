#version 450
#define PLANES 2
#include "shaders/raster/splat.glsl"
