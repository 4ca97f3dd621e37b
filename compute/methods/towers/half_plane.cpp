#include "compute/methods/towers/half_plane.hpp"

#include <array>
#include <atomic>

#include "engine/core/parallel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/methods/towers/half_plane.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "compute/cpu/complex_lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace uvsplat::cpu::HWY_NAMESPACE {

constexpr int band_rows = 2 * float_lanes;
/// A band's part of one strip, as its two halves along u.
using BandPart = std::array<std::array<float, float_lanes * element_floats>, 2>;

void strip_to_rows(HalfPlane& plane, int strip, float* work) {
  const BatchFft& fft = plane.along_v;
  const IndexRange span = plane.span(strip);
  float* const elements = plane.start(strip);
  clear_elements(work, 0, fft.length());
  for (int v = span.begin; v < span.end; ++v)
    add_element(load_element(elements, v - span.begin), work, fft.wrapped(v));
  fft(work);
  const int height = plane.geometry.height, centre = plane.geometry.centre_y();
  for (int y = 0; y < height; ++y) {
    store_element(
        scaled(load_element(work, fft.place(y - centre)), Set(float_tag, plane.correction_y[y])),
        elements, y);
  }
  clear_elements(elements, height, static_cast<std::size_t>(plane.bands) * band_rows);
}

void rows_to_strip(HalfPlane& plane, int strip, const std::uint8_t* filled, float* work) {
  const BatchFft& fft = plane.along_v;
  const IndexRange span = plane.span(strip);
  float* const elements = plane.start(strip);
  clear_elements(work, 0, fft.length());
  const int height = plane.geometry.height, centre = plane.geometry.centre_y();
  for (int y = 0; y < height; ++y) {
    if (filled[y / band_rows] == 0) continue;
    store_element(scaled(load_element(elements, y), Set(float_tag, plane.correction_y[y])), work,
                  fft.wrapped(y - centre));
  }
  fft(work);
  for (int v = span.begin; v < span.end; ++v)
    store_element(load_element(work, fft.place(v)), elements, v - span.begin);
}

HWY_INLINE float* band_element(HalfPlane& plane, int strip, int band, int row) {
  return plane.start(strip) + (static_cast<std::size_t>(band) * band_rows + row) * element_floats;
}

HWY_INLINE void store_pixels(FloatVector pixels, int room, float* target) {
  if (HWY_LIKELY(room >= float_lanes)) return StoreU(pixels, float_tag, target);
  alignas(64) float all[float_lanes];
  Store(pixels, float_tag, all);
  std::copy_n(all, room, target);
}

/// Two real rows a and b share a lane as a + ib, with their spectra made Hermitian.
void band_to_image(HalfPlane& plane, int band, HostImage& image, float* work) {
  const BatchFft& fft = plane.along_u;
  clear_elements(work, 0, fft.length());
  alignas(64) BandPart halves;
  for (int strip = plane.strips.begin; strip < plane.strips.end; ++strip) {
    if (plane.span(strip).empty()) continue;
    const float* const first = band_element(plane, strip, band, 0);
    const float* const next = strip + 1 < plane.strips.end ? first + plane.pitch : first;
    for (std::size_t i = 0; i < band_rows * element_floats; i += 16) __builtin_prefetch(next + i);
    for (int half = 0; half < 2; ++half) {
      transpose_elements(
          [&](int row) { return first + (half * float_lanes + row) * element_floats; },
          [&](int u) { return &halves[half][u * element_floats]; });
    }
    for (int i = 0; i < float_lanes; ++i) {
      const ComplexLanes a = load_element(halves[0].data(), i);
      const ComplexLanes b = load_element(halves[1].data(), i);
      const int u = strip * float_lanes + i;
      add_element(plus_i(a, b), work, fft.wrapped(u));
      add_element({Add(a.real, b.imag), Sub(b.real, a.imag)}, work, fft.wrapped(-u));
    }
  }
  fft(work);
  const int width = plane.geometry.width, centre = plane.geometry.centre_x();
  for (int x = 0; x < width; x += float_lanes) {
    const auto correction = LoadU(float_tag, &plane.correction_x[x]);
    const float* columns[float_lanes];
    for (int i = 0; i < float_lanes; ++i)
      columns[i] = work + fft.place(x + i - centre) * element_floats;
    for (int half = 0; half < band_rows; half += float_lanes) {
      const int first_row = band * band_rows + half;
      transpose([&](int i) HWY_ATTR { return Load(float_tag, columns[i] + half); },
                [&](int row, FloatVector pixels) HWY_ATTR {
                  if (first_row + row >= plane.geometry.height) return;
                  store_pixels(Mul(pixels, correction), width - x, &image.at(x, first_row + row));
                });
    }
  }
}

bool is_empty_band(const HostImage& image, int band) {
  const std::size_t band_pixels = static_cast<std::size_t>(image.geometry.width) * band_rows;
  const std::size_t end = std::min((band + 1) * band_pixels, image.pixels.size());
  for (std::size_t i = band * band_pixels; i < end; i += float_lanes) {
    const auto is_set = Ne(LoadU(float_tag, &image.pixels[i]), Zero(float_tag));
    if (!AllFalse(float_tag,
                  And(is_set, FirstN(float_tag, std::min<std::size_t>(end - i, float_lanes)))))
      return false;
  }
  return true;
}

/// Returns false, and stores nothing, where the image is empty.
bool image_to_band(HalfPlane& plane, int band, const HostImage& image, float* work) {
  if (is_empty_band(image, band)) return false;
  const BatchFft& fft = plane.along_u;
  clear_elements(work, 0, fft.length());
  const int width = plane.geometry.width, centre = plane.geometry.centre_x();
  for (int x = 0; x < width; x += float_lanes) {
    const auto correction = LoadU(float_tag, &plane.correction_x[x]);
    for (int half = 0; half < band_rows; half += float_lanes) {
      const std::size_t first_row = band * band_rows + half;
      transpose(
          [&](int row) HWY_ATTR {
            if (static_cast<int>(first_row) + row >= plane.geometry.height) return Zero(float_tag);
            return Mul(LoadU(float_tag, &image.pixels[(first_row + row) * width + x]), correction);
          },
          [&](int i, FloatVector column) HWY_ATTR {
            if (x + i < width)
              Store(column, float_tag, work + fft.wrapped(x + i - centre) * element_floats + half);
          });
    }
  }
  fft(work);
  alignas(64) BandPart halves;
  for (int strip = plane.strips.begin; strip < plane.strips.end; ++strip) {
    if (plane.span(strip).empty()) continue;
    for (int i = 0; i < float_lanes; ++i) {
      const ComplexLanes own = load_element(work, fft.place(strip * float_lanes + i));
      const ComplexLanes mirror = load_element(work, fft.place(-strip * float_lanes - i));
      store_element({Add(own.real, mirror.real), Sub(own.imag, mirror.imag)}, halves[0].data(), i);
      store_element({Add(own.imag, mirror.imag), Sub(mirror.real, own.real)}, halves[1].data(), i);
    }
    float* const first = band_element(plane, strip, band, 0);
    for (int half = 0; half < 2; ++half) {
      transpose_elements(
          [&](int u) { return &halves[half][u * element_floats]; },
          [&](int row) { return first + (half * float_lanes + row) * element_floats; });
    }
  }
  return true;
}

}  // namespace uvsplat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace uvsplat::cpu {
namespace {

std::vector<float> inverse_taper(const Kernel& kernel, int pixels, int cells, double factor) {
  const Taper taper(kernel);
  std::vector<float> values(pixels + readable_past_end);
  const int centre = pixels / 2;
  for (int i = 0; i <= centre; ++i) {
    values[centre - i] = static_cast<float>(factor / taper(1.0 * i / cells));
    if (centre + i < pixels) values[centre + i] = values[centre - i];
  }
  return values;
}

/// Runs task(index, room for the transform) over a range, on all threads.
void for_each_transform(IndexRange range, const BatchFft& fft, const RunContext& context,
                        const std::function<void(int, float*)>& task) {
  std::atomic next = range.begin;
  parallel_for(std::min(thread_count(), range.size()), [&](std::size_t /*thread*/) {
    BulkVector<float> work(std::size_t{2} * batch_lanes() * fft.length());
    for (int index = next++; index < range.end; index = next++) {
      context.check_stop();
      task(index, work.data());
    }
  });
}

}  // namespace

HWY_EXPORT(strip_to_rows);
HWY_EXPORT(rows_to_strip);
HWY_EXPORT(band_to_image);
HWY_EXPORT(image_to_band);

HalfPlane::HalfPlane(const ImagingPlan& plan, std::span<const Tower> towers)
    : geometry(plan.geometry),
      along_u(plan.grid_width),
      along_v(plan.grid_height),
      // Each cell is counted at u and at −u.
      correction_x(inverse_taper(plan.kernel, geometry.width, plan.grid_width, 0.5)),
      correction_y(inverse_taper(plan.kernel, geometry.height, plan.grid_height, 1)) {
  for (const Tower& tower : towers) strips = hull(strips, strips_of(tower.reach.u, lanes));
  spans.resize(strips.size());
  int longest = 2 * lanes * bands;
  for (const Tower& tower : towers) {
    const IndexRange own = strips_of(tower.reach.u, lanes);
    for (int strip = own.begin; strip < own.end; ++strip) {
      IndexRange& cells = spans[strip - strips.begin];
      cells = hull(cells, tower.reach.v);
      longest = std::max(longest, cells.size());
    }
  }
  pitch = std::size_t{2} * lanes * (longest | 1);
}

void HalfPlane::clear() {
  floats.resize(strips.size() * pitch);
  parallel_for(spans.size(), [&](std::size_t i) {
    std::fill_n(&floats[i * pitch], std::size_t{2} * lanes * spans[i].size(), 0.0F);
  });
}

void HalfPlane::to_image(HostImage& image, const RunContext& context) {
  for_each_transform(strips, along_v, context, [&](int strip, float* work) {
    if (!span(strip).empty()) HWY_DYNAMIC_DISPATCH(strip_to_rows)(*this, strip, work);
  });
  for_each_transform({0, bands}, along_u, context, [&](int band, float* work) {
    HWY_DYNAMIC_DISPATCH(band_to_image)(*this, band, image, work);
  });
}

void HalfPlane::from_image(const HostImage& image, const RunContext& context) {
  floats.resize(strips.size() * pitch);
  std::vector<std::uint8_t> filled(bands);
  for_each_transform({0, bands}, along_u, context, [&](int band, float* work) {
    filled[band] = HWY_DYNAMIC_DISPATCH(image_to_band)(*this, band, image, work) ? 1 : 0;
  });
  for_each_transform(strips, along_v, context, [&](int strip, float* work) {
    if (!span(strip).empty())
      HWY_DYNAMIC_DISPATCH(rows_to_strip)(*this, strip, filled.data(), work);
  });
}

}  // namespace uvsplat::cpu
#endif
