#version 450
#define PLANES 4
#include "shaders/raster/splat.glsl"
