#pragma once

#include <vector>

#include "compute/probe/pixel_sum.hpp"
#include "engine/sky/beam_patterns.hpp"
#include "engine/sky/mueller.hpp"

namespace uvsplat::probe {

/// How strongly one product's samples see another's sky in one direction, through beams and
/// screens. Either of those may be null. `element` is the screens' for those two products.
class SkyResponse {
 public:
  SkyResponse(const BeamPatterns* beams, const JonesScreens* screens, const MuellerElement& element,
              PixelDirection direction)
      : beams_(beams), screens_(screens), direction_(direction), element_(element) {}

  /// Each value times the conjugate of its response.
  BulkVector<Complex> weigh(const SampleChunk& chunk) const { return weigh(chunk, chunk.value); }
  /// The same for other values, which are laid out as the chunk's own.
  BulkVector<Complex> weigh(const SampleChunk& chunk, BulkVector<Complex> values) const;

 private:
  void apply_screens(const SampleChunk& chunk, BulkVector<Complex>& values) const;

  const BeamPatterns* beams_;
  const JonesScreens* screens_;
  PixelDirection direction_;
  MuellerElement element_;
};

}  // namespace uvsplat::probe
