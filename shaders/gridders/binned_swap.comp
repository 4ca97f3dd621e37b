#version 450
#include "shaders/gridders/binned.glsl"
