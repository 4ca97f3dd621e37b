#pragma once

#include <tuple>

#include "engine/samples/samples.hpp"

namespace uvsplat {

inline void copy_row_labels(const SampleChunk& from, SampleChunk& to) {
  std::tie(to.uvw_m, to.time_s, to.antenna1, to.antenna2) =
      std::tie(from.uvw_m, from.time_s, from.antenna1, from.antenna2);
}

}  // namespace uvsplat
