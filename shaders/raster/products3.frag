#version 450
#define SLOTS 3
#include "shaders/raster/products.glsl"
