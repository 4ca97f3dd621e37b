#pragma once

#include <memory>
#include <vector>

#include "engine/samples/samples.hpp"

namespace uvsplat {

/// Numbers on the host, laid out as each chunk's values.
template <class Real>
using ChunkArrays = std::vector<BulkVector<std::complex<Real>>>;
using ChunkValues = ChunkArrays<float>;

/// One product's prediction, in the memory and the order in which its operator computes.
class ValueArray {
 public:
  virtual ~ValueArray() = default;
  virtual ChunkValues download() const = 0;
};

template <class Real>
struct HostArray final : ValueArray {
  /// Makes `array` zeros for these samples. It reuses the memory unless some Values still hold it.
  static void renew(std::shared_ptr<HostArray>& array, const SampleSet& samples);
  ChunkValues download() const override;

  ChunkArrays<Real> chunks;
};

/// A complex number for each sample of each product: xᵖ times a sum of terms, with the Taylor
/// weight x = (ν − ν₀)/ν₀. Arithmetic only edits that sum. The operator that made its arrays works
/// it out as it grids, and must outlive it.
struct Values {
  enum class Source { data, ones, array };
  static constexpr int every_product = -1;

  /// ±xᵖ times its source, in one product or in all.
  struct Term {
    Source source = Source::array;
    std::shared_ptr<const ValueArray> array;
    int product = every_product;
    float sign = 1;
    int power = 0;
  };

  static Values data() { return {{{Source::data}}}; }
  static Values ones() { return {{{Source::ones}}}; }
  static Values holding(std::shared_ptr<const ValueArray> array, int product = 0) {
    return {{{Source::array, std::move(array), product}}};
  }

  Values& operator+=(const Values& other) { return add(other, 1); }
  Values& operator-=(const Values& other) { return add(other, -1); }
  /// These times a power of x. All Values in one sum have the same ν₀.
  Values taylor_weighted(double nu0_hz, int exponent) const;
  /// Those of one product alone, as the values of product `as`.
  Values of(int product, int as = 0) const;
  /// One product's numbers, for a caller that needs them on the host.
  template <class Real = float>
  ChunkArrays<Real> download(const SampleSet& samples, int product = 0) const;

  /// Whether the sum, before its own power of x, is just this source.
  bool is_multiple_of(Source source) const;
  bool is(Source source) const { return power == 0 && is_multiple_of(source); }
  /// The array, if these are the data less one array; otherwise null. Gridders fuse that case.
  const ValueArray* subtracted_from_data() const;

  std::vector<Term> terms;  ///< None for zeros.
  int power = 0;
  double reference_hz = 0;

 private:
  Values& add(const Values& other, float sign);
};

inline Values operator-(Values values, const Values& other) {
  return values -= other;
}

/// One product's Values as a gridder on the host reads them. Data, ones and residuals are read
/// where they lie, so the Values must outlive it. By default it is the data.
template <class Real>
struct HostValues {
  HostValues() = default;
  HostValues(const Values& values, const SampleSet& samples, int product = 0);

  /// `chunk` is the one with that `number`.
  std::complex<Real> at(const SampleChunk& chunk, std::size_t number, std::size_t index) const {
    if (ones) return 1;
    if (!evaluated.empty()) return evaluated[number][index];
    std::complex<Real> value = chunk.value[index];
    if constexpr (std::is_same_v<Real, double>) value = chunk.exact_value(index);
    return subtracted ? value - (*subtracted)[number][index] : value;
  }

  bool ones = false;
  const ChunkArrays<Real>* subtracted = nullptr;  ///< From the data.
  ChunkArrays<Real> evaluated;                    ///< Any other sum, in place of the data.
};

inline float taylor_weight(double frequency_hz, double reference_hz) {
  return static_cast<float>(frequency_hz / reference_hz - 1);
}

}  // namespace uvsplat
