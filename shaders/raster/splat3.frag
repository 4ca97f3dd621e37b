#version 450
#define PLANES 3
#include "shaders/raster/splat.glsl"
