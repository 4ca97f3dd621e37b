# Script behind uvsplat_gl_shaders: turns preprocessed Vulkan GLSL in INPUT into OpenGL's in OUTPUT.
file(READ "${INPUT}" text)
# What only glslc understands: its line marks, its includes and its hints for loops.
string(REGEX REPLACE "#line [^\n]*" "" text "${text}")
string(REGEX REPLACE "#extension GL_(GOOGLE_include_directive|EXT_control_flow_attributes)[^\n]*" ""
       text "${text}")
string(REGEX REPLACE "\\[ *\\[ *(dont_)?unroll *\\] *\\]" "" text "${text}")
# Push constants become a uniform block, and specialization constants macros that the host defines.
string(REGEX REPLACE "layout *\\( *push_constant *\\)" "layout(std140, binding = 0) " text "${text}")
string(REGEX REPLACE "layout *\\( *constant_id = ([0-9]+) *\\) *const ([a-z]+) ([a-z_0-9]+) =[^;]*"
       "const \\2 \\3 = \\2(CONSTANT_\\1)" text "${text}")
string(REGEX REPLACE "\n[ \n]*\n" "\n" text "${text}")
file(WRITE "${OUTPUT}" "${text}")
