#pragma once

#include "engine/samples/samples.hpp"

namespace uvsplat::cpu {

/// A chunk's inverse wavelengths, and then zeros: whole vectors are read, and garbage could be slow
/// to compute with.
inline BulkVector<double> padded_scales(const SampleChunk& chunk) {
  std::vector<double> scales = chunk.inverse_wavelengths();
  scales.resize(scales.size() + readable_past_end / sizeof(double));
  return {scales.begin(), scales.end()};
}

}  // namespace uvsplat::cpu
