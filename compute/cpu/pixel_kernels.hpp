#pragma once

#include <cstdint>
#include <string>

#include "engine/core/bulk_vector.hpp"
#include "engine/core/host_image.hpp"
#include "engine/core/index_range.hpp"

namespace uvsplat::cpu {

/// Of a row's finite, admitted pixels.
struct RowSums {
  float magnitude = 0;  ///< The largest.
  float maximum = 0;
  double sum = 0;
  double sum_of_squares = 0;
  std::size_t pixels = 0;
  std::size_t non_finite_pixels = 0;
};

/// Pixels in row order.
struct PixelList {
  BulkVector<std::int32_t> x;
  BulkVector<std::int32_t> y;
  BulkVector<float> value;
};

struct Component {
  int x = 0;
  int y = 0;
  float flux = 0;
};

struct ListPeak {
  float magnitude = 0;  ///< Infinity if a value is not finite.
  int entry = 0;        ///< The first among equals.
};

/// Vector code for the best instructions that this processor has. Rows are those of a BulkVector,
/// and a mask may be null.
struct PixelKernels {
  RowSums (*sum)(const float* row, const float* mask, IndexRange x);
  /// The largest admitted magnitude, or infinity if a pixel is not finite.
  float (*magnitude)(const float* row, const float* mask, IndexRange x);
  /// row[x] −= flux · psf_row[x + shift]
  void (*subtract)(float* row, const float* psf_row, int shift, IndexRange x, float flux);
  /// Subtracts a component's PSF from some of a list, and returns the largest magnitude left there.
  float (*subtract_listed)(PixelList& list, IndexRange entries, const HostImage& psf,
                           Component component);
  /// values −= flux · response, over entries that begin at a whole vector, and end at one or at the
  /// end of the values. Returns the peak that is left.
  ListPeak (*subtract_and_search)(float* values, const float* response, IndexRange entries,
                                  float flux);
};

const PixelKernels& pixel_kernels();

/// Such as "AVX2".
std::string vector_instructions();

}  // namespace uvsplat::cpu
