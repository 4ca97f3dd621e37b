#pragma once

#include <vector>

#include "engine/samples/visibility_source.hpp"

namespace uvsplat::test {

struct FlatSample {
  Uvw uvw;  ///< In wavelengths.
  double frequency_hz;
  double time_s;
  int antenna1;
  int antenna2;
  std::complex<double> value;
  float weight;
};

/// Every sample that the source keeps, in order.
inline std::vector<FlatSample> flat_samples(VisibilitySource& source) {
  std::vector<FlatSample> samples;
  while (const auto chunk = source.next()) {
    for_each_sample(*chunk, [&](std::size_t index, const Uvw& uvw) {
      const std::size_t row = index / chunk->channels();
      samples.push_back({uvw, chunk->frequency_hz[index % chunk->channels()], chunk->time_s[row],
                         chunk->antenna1[row], chunk->antenna2[row], chunk->value[index],
                         chunk->weight[index]});
    });
  }
  return samples;
}

}  // namespace uvsplat::test
