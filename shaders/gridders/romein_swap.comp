#version 450
#include "shaders/gridders/romein.glsl"
