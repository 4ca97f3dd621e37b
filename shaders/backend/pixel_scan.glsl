// The start of every shader that PixelScan dispatches. The shader's own bindings start at 3,
// and specialization constant 0 is its own.
#include "shaders/backend/pixel_scan.h"

layout(local_size_x = scan_lanes, local_size_y = scan_rows) in;
layout(constant_id = 1) const int masked = 0;

#ifdef SCAN_WRITES_IMAGE
layout(binding = 0) buffer Image { vec4 image[]; };
#else
layout(binding = 0) readonly buffer Image { vec4 image[]; };
#endif
layout(binding = 1) readonly buffer Mask { vec4 mask[]; };
layout(binding = 2) uniform samplerBuffer sky_spans;

/// An invocation's row. Pixels from `begin` up to `end` are on the sky.
struct Row {
  int y;
  int offset;
  int begin;
  int end;
};

Row scan_row(ScanBand band) {
  int row = min(int(gl_GlobalInvocationID.y), band.rows - 1);
  ivec2 span = ivec2(texelFetch(sky_spans, band.first_row + row).xy);
  if (row != int(gl_GlobalInvocationID.y)) span = ivec2(0);
  return Row(band.first_row + row, row * band.pitch, span.x, span.y);
}

int first_x(Row row) {
  return (row.begin & ~3) + 4 * int(gl_LocalInvocationID.x);
}

int quad_at(Row row, int x) {
  return (row.offset + x) >> 2;
}

bvec4 both(bvec4 a, bvec4 b) {
  return mix(bvec4(false), a, b);
}

bvec4 on_sky(Row row, int x) {
  return lessThan(uvec4(x - row.begin + ivec4(0, 1, 2, 3)), uvec4(row.end - row.begin));
}

bvec4 admitted(Row row, int x) {
  if (masked == 0) return on_sky(row, x);
  return both(on_sky(row, x), notEqual(mask[quad_at(row, x)], vec4(0)));
}
