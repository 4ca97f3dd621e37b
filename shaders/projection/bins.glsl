// The bins that a batch's cells cover, row by row.

ivec2 first_bin() {
  return ivec2(parameters.x, parameters.y) / bin_cells;
}

ivec2 bin_counts() {
  return (ivec2(parameters.x + parameters.columns, parameters.y + parameters.rows) - 1) / bin_cells +
         1 - first_bin();
}

int bin_number(ivec2 bin) {
  ivec2 within = bin - first_bin();
  return within.y * bin_counts().x + within.x;
}
