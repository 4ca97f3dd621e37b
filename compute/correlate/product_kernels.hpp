#pragma once

namespace uvsplat::cpu {

/// The matrix of products is summed in tiles of so many rows, each a vector wide.
inline constexpr int tile_rows = 4;

/// A panel holds `lanes` inputs: for each term their real parts, and then their imaginary parts.
struct ProductKernels {
  int lanes;
  /// Adds Σ row · conj(column) to a tile, which holds each row as a panel holds a term. `rows`
  /// points into a panel, at the first of the tile's inputs.
  void (*add_tile)(const float* rows, const float* columns, int terms, double* tile);
};

const ProductKernels& product_kernels();

}  // namespace uvsplat::cpu
