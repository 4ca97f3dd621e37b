#include "compute/cpu/screen_kernels.hpp"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/cpu/screen_kernels.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "compute/cpu/vector_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace uvsplat::cpu::HWY_NAMESPACE {

template <class Real>
void make_screen(const ScreenRow<Real>& row, Real* real, Real* imag) {
  const hn::ScalableTag<Real> reals;
  constexpr int lanes = hn::MaxLanes(reals);
  if (row.w == 0) {
    std::copy_n(row.correction, row.count, real);
    std::reverse_copy(row.correction, row.correction + row.count, real - (row.count - 1));
    std::fill_n(imag - (row.count - 1), 2 * row.count - 1, Real{});
    return;
  }
  const auto one = Set(doubles, 1);
  const auto m_squared = Set(doubles, row.y * row.scale_rad * (row.y * row.scale_rad));
  const bool narrow = std::hypot(row.count + 2 * lanes, row.y) * row.scale_rad < 0.05;
  for (int x = 0; x < row.count + lanes; x += double_lanes) {
    const auto l = Mul(Add(Iota(doubles, 0), Set(doubles, x)), Set(doubles, row.scale_rad));
    const auto r_squared = Min(MulAdd(l, l, m_squared), one);
    const auto one_less_n =
        narrow ? sag_by_series(r_squared) : Div(r_squared, Add(one, Sqrt(Sub(one, r_squared))));
    store_as(
        within_half_turn(Mul(Add(one_less_n, Set(doubles, row.n_centre)), Set(doubles, row.w))),
        real + x);
  }
  for (int x = 0; x < row.count; x += lanes) {
    hn::Vec<decltype(reals)> cosine, sine;
    cosine_and_sine(reals, LoadU(reals, real + x), cosine, sine);
    cosine = Mul(cosine, LoadU(reals, row.correction + x));
    sine = Mul(sine, LoadU(reals, row.correction + x));
    StoreU(cosine, reals, real + x);
    StoreU(sine, reals, imag + x);
    StoreU(Reverse(reals, cosine), reals, real - x - (lanes - 1));
    StoreU(Reverse(reals, sine), reals, imag - x - (lanes - 1));
  }
}

template <class Real>
void add_screened(const std::complex<Real>* values, const Real* real, const Real* imag, int count,
                  Real* pixels) {
  const hn::ScalableTag<Real> reals;
  constexpr int lanes = hn::MaxLanes(reals);
  int x = 0;
  for (; x + lanes <= count; x += lanes) {
    hn::Vec<decltype(reals)> a, b;
    LoadInterleaved2(reals, reinterpret_cast<const Real*>(values + x), a, b);
    const auto screened = MulSub(a, LoadU(reals, real + x), Mul(b, LoadU(reals, imag + x)));
    StoreU(Add(screened, LoadU(reals, pixels + x)), reals, pixels + x);
  }
  for (; x < count; ++x) pixels[x] += values[x].real() * real[x] - values[x].imag() * imag[x];
}

template <class Real>
void scatter_lines(const std::complex<Real>* source, int lines, std::complex<Real>* target,
                   std::size_t pitch) {
  const hn::ScalableTag<Real> reals;
  for (int line = 0; line < lines; ++line, source += line_cells, target += pitch) {
    for (int i = 0; i < 2 * line_cells; i += hn::MaxLanes(reals)) {
      Stream(Load(reals, reinterpret_cast<const Real*>(source) + i), reals,
             reinterpret_cast<Real*>(target) + i);
    }
  }
  hwy::FlushStream();
}

template <class Real>
constexpr ScreenKernels<Real> screen_table{make_screen<Real>, add_screened<Real>,
                                           scatter_lines<Real>};

const ScreenKernels<float>* single_screens() {
  return &screen_table<float>;
}

const ScreenKernels<double>* double_screens() {
  return &screen_table<double>;
}

}  // namespace uvsplat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace uvsplat::cpu {

HWY_EXPORT(single_screens);
HWY_EXPORT(double_screens);

template <>
const ScreenKernels<float>& screen_kernels() {
  return *HWY_DYNAMIC_DISPATCH(single_screens)();
}

template <>
const ScreenKernels<double>& screen_kernels() {
  return *HWY_DYNAMIC_DISPATCH(double_screens)();
}

}  // namespace uvsplat::cpu
#endif
