// For wider kernels, whose columns would not fit in registers: up to 81 invocations follow the
// track, and the place of each is coarsened to a pixel of 2 x 2 cells.

// How many pixels past the kernel's first an invocation's own lies.
ivec2 place_in_kernel(ivec2 own, ivec2 first_pixel) {
  return ivec2(uvec2(own + kernel_pixels * canvas_side - first_pixel) % uint(kernel_pixels));
}

// Two rows of two cells in each plane.
vec4 sums[2 * planes];

void add_pixel(ivec2 pixel) {
  [[dont_unroll]] for (int cell = 0; cell < 4; ++cell) {
    vec2 values[planes];
    [[unroll]] for (int plane = 0; plane < planes; ++plane) {
      vec4 row = cell < 2 ? sums[2 * plane] : sums[2 * plane + 1];
      values[plane] = (cell & 1) == 0 ? row.xy : row.zw;
    }
    add_to_canvas(2 * pixel + ivec2(cell & 1, cell >> 1), values);
  }
}

void follow_with_pixel(int at, int end, int number) {
  ivec2 own = ivec2(number % kernel_pixels, number / kernel_pixels);
  [[unroll]] for (int i = 0; i < 2 * planes; ++i) sums[i] = vec4(0);
  uint address = work[at];
  do {
    ivec2 place = place_in_kernel(own, pixel_of(address));
    ivec2 pixel = pixel_of(address) + place;
    int index = int(work[at + 1]);
    int last = int(work[at + 2]) - 1;
    do {
      uvec4 record = texelFetch(records, index);
      vec2 values[planes];
      weigh(record, slab_of(address), true, values);
      vec4 along_v = taps(record.x, place.x).xxyy;
      vec4 along_u = taps(record.y, place.y);
      [[unroll]] for (int i = 0; i < 2 * planes; ++i) {
        sums[i] += along_u[i % 2] * (along_v * values[i / 2].xyxy);
      }
    } while (++index <= last);
    at += 3;
    address = work[min(at, end - 3)];
    ivec2 next = pixel_of(address) + place_in_kernel(own, pixel_of(address));
    if (at >= end || next != pixel) {
      add_pixel(pixel);
      [[unroll]] for (int i = 0; i < 2 * planes; ++i) sums[i] = vec4(0);
    }
  } while (at < end);
}
