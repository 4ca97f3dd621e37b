#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <tuple>
#include <vector>

#include "engine/sky/telescopes/station_beams.hpp"

namespace uvsplat {

/// The stations' beams towards each facet. They are kept for later passes while there is room. Any
/// thread may call it.
class FacetBeams {
 public:
  using Stations = std::shared_ptr<const std::vector<StationBeams::Response>>;

  /// With `is_scalar`, each matrix becomes one number of the same power.
  FacetBeams(std::shared_ptr<const StationBeams> beams, std::vector<SkyDirection> facets,
             bool is_scalar)
      : beams_(std::move(beams)), facets_(std::move(facets)), is_scalar_(is_scalar) {}

  bool is_scalar() const { return is_scalar_ || beams_->aperture_array() == nullptr; }
  /// Channels within this share of the frequency are interpolated.
  double frequency_step() const { return beams_->options().frequency_step; }
  /// The middle of the interval of one beam.
  double beam_time_s(double time_s) const;
  Stations towards(std::size_t facet, const SampleChunk& chunk, double beam_time_s,
                   double hz) const;

 private:
  /// A facet, a kind of beam, a time and a frequency.
  using Key = std::tuple<std::size_t, std::size_t, double, double>;

  std::shared_ptr<const StationBeams> beams_;
  std::vector<SkyDirection> facets_;
  bool is_scalar_;
  mutable std::mutex keeping_;
  mutable std::map<Key, Stations> kept_;
  mutable std::size_t kept_bytes_ = 0;
};

}  // namespace uvsplat
