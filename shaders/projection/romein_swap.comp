#version 450
#include "shaders/projection/romein.glsl"
