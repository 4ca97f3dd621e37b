// Choices that compile to a selection. `?:` and `if` may compile to a branch, and Vulkan does not
// promise that the invocations which it parts will meet again for a later swap or shuffle.

float select(bool first, float a, float b) { return mix(b, a, first); }
vec2 select(bool first, vec2 a, vec2 b) { return mix(b, a, bvec2(first)); }
vec4 select(bool first, vec4 a, vec4 b) { return mix(b, a, bvec4(first)); }
int select(bool first, int a, int b) { return mix(b, a, first); }
