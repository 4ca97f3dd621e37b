// Scatter: an invocation adds one column of one sample's kernel straight to the canvas, so that
// neighbouring invocations add to neighbouring cells.
#include "shaders/gridders/atomic_add.glsl"

// More than 1 only for a pixel so crowded that floats could not take its samples one by one.
const int samples_each = variant;
// Such samples share their pixel, but not the cell where their kernels start.
const int rows = samples_each == 1 ? support : 2 * kernel_pixels;
#include "shaders/gridders/column.glsl"

void main() {
  int x = int(gl_GlobalInvocationID.x) % rows;
  int first = parameters.begin + int(gl_GlobalInvocationID.x) / rows * samples_each;
  if (first >= parameters.end) return;
  uint address = texelFetch(addresses, first).x;

  clear_column();
  ivec2 skipped = ivec2(0);
  int index = first;
  do {
    uvec4 record = texelFetch(records, min(index, parameters.end - 1));
    if (samples_each == 1) skipped = ivec2(first_cell(record.x), first_cell(record.y));
    vec2 values[planes];
    weigh(record, slab_of(address), index < parameters.end, values);
    float tap_v = taps_at_cell(record.x, skipped.x + x).x;
    vec4 along_u;
    [[unroll]] for (int row = 0; row < rows; ++row) {
      if (row % 4 == 0) along_u = tap_v * taps_at_cell(record.y, skipped.y + row);
      [[unroll]] for (int plane = 0; plane < planes; ++plane) {
        column[row * planes + plane] += along_u[row % 4] * values[plane];
      }
    }
  } while (samples_each > 1 && ++index < first + samples_each);

  ivec2 top = 2 * pixel_of(address) + skipped + ivec2(x, 0);
  [[dont_unroll]] for (int row = 0; row < rows; ++row) {
    vec2 values[planes];
    read_column(row, values);
    add_to_canvas(top + ivec2(0, row), values);
  }
}
