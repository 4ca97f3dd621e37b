#include "engine/sky/facets/facet_beams.hpp"

#include <cmath>
#include <complex>
#include <utility>

namespace uvsplat {
namespace {

constexpr std::size_t max_kept_beam_bytes = std::size_t{128} << 20;

/// It has the phase of the root of the determinant that is nearer the trace, which an array factor
/// sets.
StationBeams::Response as_scalar(const StationBeams::Response& jones) {
  float power = 0;
  for (const Complex element : jones) power += std::norm(element) / 2;
  Complex root = std::sqrt(jones[0] * jones[3] - jones[1] * jones[2]);
  if ((root * std::conj(jones[0] + jones[3])).real() < 0) root = -root;
  const Complex gain = std::polar(std::sqrt(power), std::arg(root));
  return {gain, 0, 0, gain};
}

}  // namespace

double FacetBeams::beam_time_s(double time_s) const {
  const double step_s = beams_->options().update_s;
  return (std::floor(time_s / step_s) + 0.5) * step_s;
}

FacetBeams::Stations FacetBeams::towards(std::size_t facet, const SampleChunk& chunk,
                                         double beam_time_s, double hz) const {
  const Key key{facet, beams_->kind_of(chunk.input, chunk.pointing), beam_time_s, hz};
  {
    const std::scoped_lock lock(keeping_);
    if (const auto found = kept_.find(key); found != kept_.end()) return found->second;
  }
  std::vector<StationBeams::Response> each =
      beams_->at(chunk.input, chunk.pointing, beam_time_s, hz, facets_[facet]);
  if (is_scalar_ && beams_->aperture_array() != nullptr) {
    for (StationBeams::Response& jones : each) jones = as_scalar(jones);
  }
  Stations stations = std::make_shared<Stations::element_type>(std::move(each));
  const std::scoped_lock lock(keeping_);
  if (kept_bytes_ < max_kept_beam_bytes && kept_.emplace(key, stations).second)
    kept_bytes_ += stations->size() * sizeof(StationBeams::Response);
  return stations;
}

}  // namespace uvsplat
