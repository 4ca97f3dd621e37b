#pragma once

#include <cmath>
#include <cstddef>
#include <span>
#include <unordered_map>
#include <vector>

#include "engine/sky/facets/facets.hpp"

namespace uvsplat {

/// What the rows of one chunk see of one facet's sky: G₁ B₁ · sky · (G₂ B₂)ᴴ, and any smearing.
class FacetResponse {
 public:
  /// The facets and the chunk must outlive it.
  FacetResponse(const Facets& facets, std::size_t facet, const SampleChunk& chunk,
                bool only_beams = false);

  /// For each channel, until the next call. It is quickest for rows in the order of time.
  std::span<const Complex> of(std::size_t row, const MuellerElement& element);

 private:
  struct Matrices {
    double time_s = NAN;
    std::vector<Complex> elements;  ///< [element][channel]
  };
  /// A channel's place between two of the frequencies at which beams are worked out.
  struct Between {
    std::size_t below = 0;
    float share_above = 0;
  };

  const std::vector<Complex>& matrices(int antenna, double time_s);
  void choose_beam_frequencies();
  void apply_beam(int antenna, double time_s, std::vector<Complex>& elements);
  void smear(const Uvw& baseline_m);

  const Facets& facets_;
  std::size_t facet_;
  const SampleChunk& chunk_;
  const FacetGains* solutions_;
  const FacetBeams* beams_;
  bool smears_;
  std::vector<Channel> channels_;
  std::unordered_map<int, Matrices> stations_;
  std::vector<Complex> gains_;
  std::vector<Complex> response_;

  std::vector<double> beam_hz_;
  std::vector<Between> between_;
  double beam_time_s_ = NAN;
  std::vector<FacetBeams::Stations> beams_now_;
  DirectionCosines from_phase_centre_;
};

}  // namespace uvsplat
