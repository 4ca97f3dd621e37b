// An invocation's sums for a column of `rows` cells in every plane. They stay in registers only if
// every loop that indexes them is unrolled, and so holds no loop that is not.

vec2 column[rows * planes];

void clear_column() {
  [[unroll]] for (int i = 0; i < rows * planes; ++i) column[i] = vec2(0);
}

void read_column(int row, out vec2 values[planes]) {
  [[unroll]] for (int i = 0; i < rows * planes; ++i) {
    values[i % planes] = i < planes || i / planes == row ? column[i] : values[i % planes];
  }
}
