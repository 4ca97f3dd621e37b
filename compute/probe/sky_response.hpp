#pragma once

#include <vector>

#include "compute/methods/method_plan.hpp"
#include "compute/probe/pixel_sum.hpp"
#include "engine/sky/beam_patterns.hpp"
#include "engine/sky/mueller.hpp"

namespace uvsplat::probe {

/// How strongly the samples of one of a request's products see the sky of `sky` in one direction,
/// through its beams, screens or facets.
class SkyResponse {
 public:
  SkyResponse(const OperatorRequest& request, std::size_t product, Product sky,
              PixelDirection direction);

  /// Each value times the conjugate of its response.
  BulkVector<Complex> weigh(const SampleChunk& chunk) const { return weigh(chunk, chunk.value); }
  /// The same for other values, which are laid out as the chunk's own.
  BulkVector<Complex> weigh(const SampleChunk& chunk, BulkVector<Complex> values) const;

 private:
  void apply_screens(const SampleChunk& chunk, BulkVector<Complex>& values) const;
  void apply_facet(const SampleChunk& chunk, BulkVector<Complex>& values) const;

  const BeamPatterns* beams_;
  const JonesScreens* screens_;
  const Facets* facets_;
  PixelDirection direction_;
  MuellerElement element_;
};

}  // namespace uvsplat::probe
