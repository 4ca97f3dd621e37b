#include "compute/correlate/product_kernels.hpp"

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/correlate/product_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace uvsplat::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

void add_tile(const float* rows, const float* columns, int terms, double* tile) {
  constexpr hn::CappedTag<float, 16> floats;
  constexpr int lanes = hn::MaxLanes(floats);
  static_assert(lanes % tile_rows == 0);
  std::array<decltype(Zero(floats)), 2 * tile_rows> sums;
  sums.fill(Zero(floats));
  for (int term = 0; term < terms; ++term, rows += 2 * lanes, columns += 2 * lanes) {
    const auto real = Load(floats, columns);
    const auto imag = Load(floats, columns + lanes);
#pragma GCC unroll 4
    for (int row = 0; row < tile_rows; ++row) {
      const auto row_real = Set(floats, rows[row]);
      const auto row_imag = Set(floats, rows[lanes + row]);
      sums[2 * row] = MulAdd(row_imag, imag, MulAdd(row_real, real, sums[2 * row]));
      sums[2 * row + 1] = NegMulAdd(row_real, imag, MulAdd(row_imag, real, sums[2 * row + 1]));
    }
  }
  HWY_ALIGN std::array<float, 2 * tile_rows * lanes> stored;
#pragma GCC unroll 8
  for (int i = 0; i < 2 * tile_rows; ++i) Store(sums[i], floats, &stored[i * lanes]);
  for (std::size_t i = 0; i < stored.size(); ++i) tile[i] += stored[i];
}

}  // namespace

const ProductKernels* product_table() {
  static constexpr ProductKernels table{hn::MaxLanes(hn::CappedTag<float, 16>()), add_tile};
  return &table;
}

}  // namespace uvsplat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace uvsplat::cpu {

HWY_EXPORT(product_table);

const ProductKernels& product_kernels() {
  return *HWY_DYNAMIC_DISPATCH(product_table)();
}

}  // namespace uvsplat::cpu
#endif
