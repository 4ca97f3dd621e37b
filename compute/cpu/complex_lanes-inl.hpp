// Included once for each instruction set, as Highway requires.
#if defined(UVSPLAT_COMPLEX_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef UVSPLAT_COMPLEX_LANES_INL
#undef UVSPLAT_COMPLEX_LANES_INL
#else
#define UVSPLAT_COMPLEX_LANES_INL
#endif

#include <bit>
#include <cstring>

#include "compute/cpu/vector_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace uvsplat::cpu::HWY_NAMESPACE {

using FloatTag = hn::ScalableTag<float>;
using FloatVector = hn::Vec<FloatTag>;
constexpr FloatTag float_tag;
constexpr int float_lanes = hn::MaxLanes(float_tag);
/// The floats of one element of a BatchFft.
constexpr std::size_t element_floats = 2 * float_lanes;

/// A complex number in each lane.
struct ComplexLanes {
  FloatVector real;
  FloatVector imag;
};

HWY_INLINE ComplexLanes zero_lanes() {
  return {Zero(float_tag), Zero(float_tag)};
}

HWY_INLINE ComplexLanes load_element(const float* elements, std::size_t index) {
  const float* first = elements + index * element_floats;
  return {Load(float_tag, first), Load(float_tag, first + float_lanes)};
}

HWY_INLINE void store_element(const ComplexLanes& value, float* elements, std::size_t index) {
  float* first = elements + index * element_floats;
  Store(value.real, float_tag, first);
  Store(value.imag, float_tag, first + float_lanes);
}

HWY_INLINE void clear_elements(float* elements, std::size_t first, std::size_t end) {
  for (std::size_t index = first; index < end; ++index)
    store_element(zero_lanes(), elements, index);
}

HWY_INLINE ComplexLanes operator+(const ComplexLanes& a, const ComplexLanes& b) {
  return {Add(a.real, b.real), Add(a.imag, b.imag)};
}

HWY_INLINE ComplexLanes operator-(const ComplexLanes& a, const ComplexLanes& b) {
  return {Sub(a.real, b.real), Sub(a.imag, b.imag)};
}

HWY_INLINE ComplexLanes operator*(const ComplexLanes& a, const ComplexLanes& b) {
  return {MulSub(a.real, b.real, Mul(a.imag, b.imag)), MulAdd(a.real, b.imag, Mul(a.imag, b.real))};
}

HWY_INLINE ComplexLanes scaled(const ComplexLanes& a, FloatVector factor) {
  return {Mul(a.real, factor), Mul(a.imag, factor)};
}

/// a + factor · b
HWY_INLINE ComplexLanes add_scaled(const ComplexLanes& a, FloatVector factor,
                                   const ComplexLanes& b) {
  return {MulAdd(factor, b.real, a.real), MulAdd(factor, b.imag, a.imag)};
}

/// a + ib
HWY_INLINE ComplexLanes plus_i(const ComplexLanes& a, const ComplexLanes& b) {
  return {Sub(a.real, b.imag), Add(a.imag, b.real)};
}

/// a − ib
HWY_INLINE ComplexLanes minus_i(const ComplexLanes& a, const ComplexLanes& b) {
  return {Add(a.real, b.imag), Sub(a.imag, b.real)};
}

HWY_INLINE void add_element(const ComplexLanes& value, float* elements, std::size_t index) {
  store_element(value + load_element(elements, index), elements, index);
}

/// exp(2πi · turns)
HWY_INLINE ComplexLanes phasors(FloatVector turns) {
  ComplexLanes result;
  cosine_and_sine(float_tag, within_half_turn(turns), result.real, result.imag);
  return result;
}

/// Takes the vectors as one list of floats, and deals it to `Piles` piles, which follow each other.
/// Dealing a square of floats to as many piles as it has rows transposes it.
template <int Piles, int Count>
HWY_INLINE void deal(FloatVector (&vectors)[Count]) {
  if constexpr (Piles > 1) {
    FloatVector dealt[Count];
#pragma GCC unroll 8
    for (int i = 0; i < Count / 2; ++i) {
      dealt[i] = ConcatEven(float_tag, vectors[2 * i + 1], vectors[2 * i]);
      dealt[i + Count / 2] = ConcatOdd(float_tag, vectors[2 * i + 1], vectors[2 * i]);
    }
#pragma GCC unroll 16
    for (int i = 0; i < Count; ++i) vectors[i] = dealt[i];
    deal<Piles / 2>(vectors);
  }
}

/// Transposes a square of floats, whose rows are the aligned vectors source(i), into target(i).
template <class Source, class Target>
HWY_INLINE void transpose(const Source& source, const Target& target) {
  FloatVector rows[float_lanes];
#pragma GCC unroll 16
  for (int i = 0; i < float_lanes; ++i) rows[i] = source(i);
  deal<float_lanes>(rows);
#pragma GCC unroll 16
  for (int i = 0; i < float_lanes; ++i) target(i, rows[i]);
}

/// The same for a square of complex numbers, where both give the address of an element.
template <class Source, class Target>
HWY_INLINE void transpose_elements(const Source& source, const Target& target) {
  for (int part = 0; part < 2 * float_lanes; part += float_lanes) {
    transpose([&](int i) HWY_ATTR { return Load(float_tag, source(i) + part); },
              [&](int i, FloatVector row) HWY_ATTR { Store(row, float_tag, target(i) + part); });
  }
}

}  // namespace uvsplat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
