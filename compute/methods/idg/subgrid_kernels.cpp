#include "compute/methods/idg/subgrid_kernels.hpp"

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/methods/idg/subgrid_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace uvsplat::idg::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::CappedTag<float, 16>;
using Vector = hn::Vec<Floats>;
constexpr Floats floats;
constexpr int lanes = hn::MaxLanes(floats);

/// A complex number in each lane.
struct Pair {
  Vector real;
  Vector imag;
};
using Quad = std::array<Pair, 4>;

HWY_INLINE Pair times(const Pair& a, const Pair& b) {
  return {NegMulAdd(a.imag, b.imag, Mul(a.real, b.real)),
          MulAdd(a.imag, b.real, Mul(a.real, b.imag))};
}

/// a · b + c
HWY_INLINE Pair times_plus(const Pair& a, const Pair& b, const Pair& c) {
  return {NegMulAdd(a.imag, b.imag, MulAdd(a.real, b.real, c.real)),
          MulAdd(a.imag, b.real, MulAdd(a.real, b.imag, c.imag))};
}

/// a · b and a · conj(b)
HWY_INLINE void times_both(const Pair& a, const Pair& b, Pair& plain, Pair& conjugated) {
  const Vector real = Mul(a.real, b.real);
  const Vector imag = Mul(a.imag, b.real);
  plain = {NegMulAdd(a.imag, b.imag, real), MulAdd(a.real, b.imag, imag)};
  conjugated = {MulAdd(a.imag, b.imag, real), NegMulAdd(a.real, b.imag, imag)};
}

HWY_INLINE Pair repeated(Complex value) {
  return {Set(floats, value.real()), Set(floats, value.imag())};
}

/// `pixels` is how far the imaginary parts lie from the real ones.
HWY_INLINE Pair load(const float* real, std::ptrdiff_t pixels) {
  return {LoadU(floats, real), LoadU(floats, real + pixels)};
}

HWY_INLINE void store(const Pair& value, float* real, std::ptrdiff_t pixels) {
  StoreU(value.real, floats, real);
  StoreU(value.imag, floats, real + pixels);
}

/// exp(2πi · turns)
HWY_INLINE Pair turned(Vector turns) {
  using namespace glsl;
  const Vector x = Sub(turns, Round(turns));
  const Vector y = Mul(x, x);
  Vector cosine = Set(floats, idg_cos_6);
  Vector sine = Set(floats, idg_sin_6);
#pragma GCC unroll 6
  for (const float term : {idg_cos_5, idg_cos_4, idg_cos_3, idg_cos_2, idg_cos_1, 1.0F})
    cosine = MulAdd(cosine, y, Set(floats, term));
#pragma GCC unroll 6
  for (const float term : {idg_sin_5, idg_sin_4, idg_sin_3, idg_sin_2, idg_sin_1, idg_sin_0})
    sine = MulAdd(sine, y, Set(floats, term));
  return {cosine, Mul(sine, x)};
}

/// A vector's place among the quads. It reaches into two rows at most.
struct Cursor {
  int quad = 0;
  int row = 0;
  int column = 0;

  void advance(int half) {
    quad += lanes;
    for (column += lanes; column >= half; column -= half) ++row;
  }
};

/// exp(−2πi (ul + vm + w(n − 1))) across a subgrid. Its factors along u and v are found once, and
/// that of w once for a quad.
class Fringe {
 public:
  HWY_INLINE void set(const PixelTables& tables, float u, float v, float w) {
    const int half = tables.side / 2;
    // The places along v repeat, so they also serve a vector that runs over a row's end.
    const int end = half % lanes == 0 ? half : half + lanes - 4;
    for (int i = 0; i < end; i += lanes) {
      const Vector places = LoadU(floats, &tables.along_v[i]);
      if (i < half) store(turned(Mul(places, Set(floats, -u))), &along_u_[i], length);
      store(turned(Mul(places, Set(floats, -v))), &along_v_[i], length);
    }
    w_ = -w;
  }

  HWY_INLINE Quad at(const PixelTables& tables, const Cursor& cursor) const {
    const int half = tables.side / 2;
    const float* row = &along_u_[cursor.row];
    Pair u{Set(floats, row[0]), Set(floats, row[length])};
    if (cursor.column + lanes > half) {
      const auto own = FirstN(floats, half - cursor.column);
      u = {IfThenElse(own, u.real, Set(floats, row[1])),
           IfThenElse(own, u.imag, Set(floats, row[length + 1]))};
    }
    const Pair v = load(&along_v_[cursor.column], length);
    const Pair w = turned(Mul(LoadU(floats, &tables.along_w[cursor.quad]), Set(floats, w_)));
    Pair east, west;
    times_both(w, u, east, west);
    Quad quad;
    times_both(east, v, quad[0], quad[2]);
    times_both(west, v, quad[1], quad[3]);
    return quad;
  }

 private:
  static constexpr std::ptrdiff_t length = max_cpu_side / 2 + 2 * lanes;
  std::array<float, 2 * length> along_u_;
  std::array<float, 2 * length> along_v_;
  float w_;
};

/// The taper times the conjugate of what a group sees of a sky, at the pixels from `pixel` on.
HWY_INLINE Pair view_at(const PixelTables& tables, const glsl::IdgGroup& group,
                        const MuellerElement& sky, int quad, std::ptrdiff_t pixel) {
  const std::ptrdiff_t pixels = std::ptrdiff_t{tables.side} * tables.side;
  Vector gain = LoadU(floats, &tables.taper[quad]);
  if (!tables.patterns.empty())
    gain = Mul(gain, LoadU(floats, &tables.patterns[group.pattern * pixels + pixel]));
  if (tables.screen_parts == 0) return {gain, Zero(floats)};
  const float* first = &tables.screens[group.first_screen * pixels * tables.screen_parts + pixel];
  const float* second = &tables.screens[group.second_screen * pixels * tables.screen_parts + pixel];
  Pair seen = repeated(0);
  if (tables.screen_parts == 1) {
    const Vector tec = Sub(LoadU(floats, first), LoadU(floats, second));
    seen = turned(Mul(tec, Set(floats, group.turns_per_tec)));
  } else {
    for (const MuellerElement::Term& term : sky.terms) {
      Pair unused, both;
      times_both(load(first + 2 * pixels * term.first, pixels),
                 load(second + 2 * pixels * term.second, pixels), unused, both);
      seen = times_plus(both, repeated(Complex(term.factor)), seen);
    }
  }
  return {Mul(seen.real, gain), Mul(seen.imag, Mul(gain, Set(floats, -group.handedness)))};
}

/// target += source · what the group sees
HWY_INLINE void add_viewed(const PixelTables& tables, const glsl::IdgGroup& group,
                           const MuellerElement& sky, const float* source, float* target) {
  const int pixels = tables.side * tables.side;
  for (int pixel = 0; pixel < pixels;) {
    for (int quad = 0; quad < pixels / 4; quad += lanes, pixel += lanes) {
      store(times_plus(load(source + pixel, pixels), view_at(tables, group, sky, quad, pixel),
                       load(target + pixel, pixels)),
            target + pixel, pixels);
    }
  }
}

/// Each channel's fringe is that of the one before times a step, so Horner's rule sums them.
template <bool single>
HWY_INLINE void sum_run(const PixelTables& tables, const glsl::IdgRun& run, const Complex* values,
                        float* HWY_RESTRICT image) {
  const int half = tables.side / 2;
  const std::ptrdiff_t quads = std::ptrdiff_t{half} * half;
  const int last = run.count_and_group % glsl::idg_run_counts - 1;
  Fringe start, step;
  start.set(tables, run.u, run.v, run.w);
  if (!single) step.set(tables, run.step_u, run.step_v, run.step_w);
  for (Cursor cursor; cursor.quad < quads; cursor.advance(half)) {
    const Pair top = repeated(values[last]);
    Quad sums{top, top, top, top};
    if (!single) {
      const Quad steps = step.at(tables, cursor);
      for (int channel = last - 1; channel >= 0; --channel) {
        const Pair value = repeated(values[channel]);
#pragma GCC unroll 4
        for (int m = 0; m < 4; ++m) sums[m] = times_plus(sums[m], steps[m], value);
      }
    }
    const Quad starts = start.at(tables, cursor);
#pragma GCC unroll 4
    for (int m = 0; m < 4; ++m) {
      float* pixel = image + m * quads + cursor.quad;
      store(times_plus(sums[m], starts[m], load(pixel, 4 * quads)), pixel, 4 * quads);
    }
  }
}

template <bool single>
HWY_INLINE void predict_run(const PixelTables& tables, const glsl::IdgRun& run, const float* image,
                            Complex* values) {
  const int half = tables.side / 2;
  const std::ptrdiff_t quads = std::ptrdiff_t{half} * half;
  const int count = single ? 1 : run.count_and_group % glsl::idg_run_counts;
  Fringe start, step;
  start.set(tables, run.u, run.v, run.w);
  if (!single) step.set(tables, run.step_u, run.step_v, run.step_w);
  std::array<Pair, glsl::idg_longest_run> sums;
  for (int channel = 0; channel < count; ++channel) sums[channel] = repeated(0);
  for (Cursor cursor; cursor.quad < quads; cursor.advance(half)) {
    Quad terms = start.at(tables, cursor);
#pragma GCC unroll 4
    for (int m = 0; m < 4; ++m)
      terms[m] = times(terms[m], load(image + m * quads + cursor.quad, 4 * quads));
    const auto add_to = [&](Pair& sum) HWY_ATTR {
      sum.real =
          Add(sum.real, Add(Add(terms[0].real, terms[1].real), Add(terms[2].real, terms[3].real)));
      sum.imag =
          Add(sum.imag, Add(Add(terms[0].imag, terms[1].imag), Add(terms[2].imag, terms[3].imag)));
    };
    add_to(sums[0]);
    if (single) continue;
    const Quad steps = step.at(tables, cursor);
    for (int channel = 1; channel < count; ++channel) {
#pragma GCC unroll 4
      for (int m = 0; m < 4; ++m) terms[m] = times(terms[m], steps[m]);
      add_to(sums[channel]);
    }
  }
  for (int channel = 0; channel < count; ++channel) {
    values[channel] = {GetLane(SumOfLanes(floats, sums[channel].real)),
                       GetLane(SumOfLanes(floats, sums[channel].imag))};
  }
}

bool is_single(const glsl::IdgRun& run) {
  return run.count_and_group % glsl::idg_run_counts == 1;
}

void sum(const PixelTables& tables, const Batch& batch, const glsl::IdgSubgrid& subgrid,
         std::span<const MuellerElement> skies, float* images, float* scratch) {
  const std::size_t size = std::size_t{2} * tables.side * tables.side;
  std::fill_n(images, skies.size() * size, 0.0F);
  for (int index = subgrid.first_group; index < subgrid.end_group; ++index) {
    const glsl::IdgGroup& group = batch.groups[index];
    std::fill_n(scratch, size, 0.0F);
    for (int i = group.first_run; i < group.end_run; ++i) {
      const glsl::IdgRun& run = batch.runs[i];
      if (is_single(run)) {
        sum_run<true>(tables, run, &batch.values[run.first_value], scratch);
      } else {
        sum_run<false>(tables, run, &batch.values[run.first_value], scratch);
      }
    }
    for (std::size_t sky = 0; sky < skies.size(); ++sky)
      add_viewed(tables, group, skies[sky], scratch, images + sky * size);
  }
}

void predict(const PixelTables& tables, Batch& batch, const glsl::IdgSubgrid& subgrid,
             std::span<const MuellerElement> skies, const float* images, float* scratch) {
  const std::size_t size = std::size_t{2} * tables.side * tables.side;
  for (int index = subgrid.first_group; index < subgrid.end_group; ++index) {
    const glsl::IdgGroup& group = batch.groups[index];
    std::fill_n(scratch, size, 0.0F);
    for (std::size_t sky = 0; sky < skies.size(); ++sky)
      add_viewed(tables, group, skies[sky], images + sky * size, scratch);
    for (int i = group.first_run; i < group.end_run; ++i) {
      const glsl::IdgRun& run = batch.runs[i];
      if (is_single(run)) {
        predict_run<true>(tables, run, scratch, &batch.values[run.first_value]);
      } else {
        predict_run<false>(tables, run, scratch, &batch.values[run.first_value]);
      }
    }
  }
}

/// result = a · b, for square matrices whose size is a multiple of 4 and of `width`.
template <int width>
HWY_INLINE void multiply_by(std::ptrdiff_t size, const float* a, const float* b, float* result) {
  const hn::CappedTag<float, width> tag;
  for (std::ptrdiff_t row = 0; row < size; row += 4) {
    for (std::ptrdiff_t column = 0; column < size; column += hn::MaxLanes(tag)) {
      auto first = Zero(tag), second = first, third = first, fourth = first;
      for (std::ptrdiff_t k = 0; k < size; ++k) {
        const auto part = LoadU(tag, b + k * size + column);
        first = MulAdd(Set(tag, a[row * size + k]), part, first);
        second = MulAdd(Set(tag, a[(row + 1) * size + k]), part, second);
        third = MulAdd(Set(tag, a[(row + 2) * size + k]), part, third);
        fourth = MulAdd(Set(tag, a[(row + 3) * size + k]), part, fourth);
      }
      StoreU(first, tag, result + row * size + column);
      StoreU(second, tag, result + (row + 1) * size + column);
      StoreU(third, tag, result + (row + 2) * size + column);
      StoreU(fourth, tag, result + (row + 3) * size + column);
    }
  }
}

void multiply(int size, const float* a, const float* b, float* result) {
  if (size % 8 == 0) {
    multiply_by<8>(size, a, b, result);
  } else {
    multiply_by<4>(size, a, b, result);
  }
}

/// Turns four mirrors into the parts that are even or odd along u and v, or those into mirrors.
/// Each odd axis of the latter brings a factor of i.
template <bool to_mirrors>
HWY_INLINE void butterflies(std::ptrdiff_t quads, float* image) {
  const auto plus = [](Pair a, Pair b)
                        HWY_ATTR { return Pair{Add(a.real, b.real), Add(a.imag, b.imag)}; };
  const auto minus = [](Pair a, Pair b)
                         HWY_ATTR { return Pair{Sub(a.real, b.real), Sub(a.imag, b.imag)}; };
  const auto odd = [](Pair a) HWY_ATTR { return to_mirrors ? Pair{Neg(a.imag), a.real} : a; };
  for (float* at = image; at < image + quads; at += lanes) {
    const Pair a = load(at, 4 * quads);
    const Pair b = odd(load(at + quads, 4 * quads));
    const Pair c = odd(load(at + 2 * quads, 4 * quads));
    const Pair d = odd(odd(load(at + 3 * quads, 4 * quads)));
    store(plus(plus(a, b), plus(c, d)), at, 4 * quads);
    store(plus(minus(a, b), minus(c, d)), at + quads, 4 * quads);
    store(minus(plus(a, b), plus(c, d)), at + 2 * quads, 4 * quads);
    store(minus(minus(a, b), minus(c, d)), at + 3 * quads, 4 * quads);
  }
}

/// At these sizes, real matrices on the even and odd parts beat more steps of butterflies.
void transform(int side, const float* waves, float* image, float* scratch) {
  const int half = side / 2;
  const std::ptrdiff_t quads = std::ptrdiff_t{half} * half;
  butterflies<false>(quads, image);
  for (int part = 0; part < 8; ++part) {
    multiply(half, waves + (part & 1) * quads, image + part * quads, scratch);
    multiply(half, scratch, waves + (part >> 1 & 1) * quads, image + part * quads);
  }
  butterflies<true>(quads, image);
}

const SubgridKernels* kernel_table() {
  static constexpr SubgridKernels table{sum, predict, transform};
  return &table;
}

}  // namespace uvsplat::idg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace uvsplat::idg {

HWY_EXPORT(kernel_table);

const SubgridKernels& subgrid_kernels() {
  return *HWY_DYNAMIC_DISPATCH(kernel_table)();
}

}  // namespace uvsplat::idg
#endif
