// An invocation's sums for a column of `rows` cells in every plane. They stay in registers, so
// nothing may index them by a variable.

vec2 column[rows * planes];

void clear_column() {
  [[unroll]] for (int i = 0; i < rows * planes; ++i) column[i] = vec2(0);
}

vec2 column_at(int row, int plane) {
  vec2 sum = column[plane];
  [[unroll]] for (int i = 1; i < rows; ++i) sum = i == row ? column[i * planes + plane] : sum;
  return sum;
}
