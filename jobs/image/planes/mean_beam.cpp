#include "jobs/image/planes/mean_beam.hpp"

#include <algorithm>
#include <utility>

#include "engine/clean/blend.hpp"
#include "engine/sky/facets/facet_power.hpp"
#include "jobs/image/effects.hpp"

namespace uvsplat {

MeanBeam::MeanBeam(const Imaging& imaging)
    : imaging_(imaging),
      facets_(imaging.effects ? imaging.effects->facets() : nullptr),
      on_pixels_(imaging.geometry) {
  if (facets_ && !facets_->beams()) facets_ = nullptr;
  if (facets_) of_facets_ = HostImage(imaging.geometry);
}

void MeanBeam::add(const SampleSet& samples, double share) {
  const StationBeams& beams = *imaging_.mean_beam;
  blend(on_pixels_,
        mean_beam(beams, samples, imaging_.geometry, beams.observation().phase_centre,
                  beams.options().update_s),
        1, share);
  if (facets_) blend(of_facets_, facet_mean_beam(*facets_, samples), 1, share);
}

HostImage MeanBeam::finish(Team& team) {
  team.sum_to_leader(on_pixels_.pixels);
  if (facets_) {
    team.sum_to_leader(of_facets_.pixels);
    // A facet whose direction lies in a null tells nothing of its other pixels.
    constexpr float least_beam = 1e-4F;
    std::ranges::transform(
        on_pixels_.pixels, of_facets_.pixels, on_pixels_.pixels.begin(),
        [](float own, float facet) { return facet > least_beam ? own / facet : 0; });
  }
  team.broadcast(std::as_writable_bytes(std::span(on_pixels_.pixels)));
  return std::move(on_pixels_);
}

}  // namespace uvsplat
