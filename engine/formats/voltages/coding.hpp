#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "engine/samples/samples.hpp"

namespace uvsplat {

/// How voltages are stored. Codes fill a byte from its lowest bit, the real part first.
struct SampleCoding {
  int bits = 8;  ///< Of a real sample or of each part: 1, 2, 4 or 8.
  bool complex = true;
  bool twos_complement = true;  ///< Otherwise offset binary.

  int parts() const { return complex ? 2 : 1; }
  int sample_bits() const { return bits * parts(); }
  /// The voltage that each code stands for.
  std::vector<float> levels() const;
  /// Such as "2-bit real".
  std::string describe() const;
};

class Decoder {
 public:
  explicit Decoder(const SampleCoding& coding) : coding_(coding), levels_(coding.levels()) {}

  /// Reads samples that lie `stride_bits` apart.
  void operator()(const std::byte* bytes, std::size_t first_bit, std::size_t stride_bits,
                  std::span<Complex> samples) const;

 private:
  SampleCoding coding_;
  std::vector<float> levels_;
};

/// Turns Gaussian noise of unit variance into codes, with about the least loss.
class Quantiser {
 public:
  explicit Quantiser(const SampleCoding& coding);

  std::uint8_t operator()(float value) const;
  /// What a weak signal within that noise is multiplied by, on average.
  double gain() const;

 private:
  SampleCoding coding_;
  float step_;  ///< From one threshold to the next.
  float zero_;  ///< Where zero lies, in steps above the lowest level's lower edge.
};

}  // namespace uvsplat
