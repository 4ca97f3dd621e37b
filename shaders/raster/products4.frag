#version 450
#define SLOTS 4
#include "shaders/raster/products.glsl"
