#version 450
#define SLOTS 2
#include "shaders/raster/products.glsl"
