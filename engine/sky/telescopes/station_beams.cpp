#include "engine/sky/telescopes/station_beams.hpp"

#include <algorithm>

#include "engine/core/error.hpp"
#include "engine/sky/primary_beam.hpp"
#include "engine/sky/telescopes/aperture_array.hpp"
#include "engine/sky/telescopes/beam_choice.hpp"

namespace uvsplat {

StationBeams::StationBeams(const BeamOptions& options, const Instrument& instrument,
                           const Observation& observation)
    : options_(options), observation_(observation) {
  if (options_.model.empty()) options_.model = "auto";
  const BeamKind kind = choose_beam(options_, instrument, observation);
  require(kind != BeamKind::file,
          "a beam file holds powers, and not each station's voltages; use --primary-beam auto, "
          "airy or gaussian");
  if (kind == BeamKind::aperture_array) {
    array_ = std::make_shared<ApertureArray>(options.differential, instrument, observation);
  } else {
    dishes_ =
        std::make_shared<PrimaryBeam>(options_, instrument, observation, std::vector{Product::i});
  }
  for (const std::vector<Station>& own : instrument.stations) {
    stations_.push_back(own.size());
    const auto alike =
        std::ranges::find_if(instrument.stations, [&](const std::vector<Station>& other) {
          return std::ranges::equal(own, other, {}, &Station::diameter_m, &Station::diameter_m);
        });
    first_alike_.push_back(
        std::min<std::size_t>(alike - instrument.stations.begin(), first_alike_.size()));
  }
}

std::string StationBeams::describe() const {
  return array_ ? array_->describe() : dishes_->describe();
}

bool StationBeams::is_differential() const {
  return array_ && array_->is_differential();
}

std::size_t StationBeams::kind_of(std::size_t input, std::size_t pointing) const {
  const std::size_t aim = array_ ? array_->first_alike(pointing) : dishes_->aim_of(pointing);
  return aim * first_alike_.size() + first_alike_.at(input);
}

std::vector<StationBeams::Response> StationBeams::at(std::size_t input, std::size_t pointing,
                                                     double time_s, double hz,
                                                     const SkyDirection& direction) const {
  return towards(input, pointing, time_s, {hz, hz}, {&direction, 1});
}

std::vector<StationBeams::Response> StationBeams::towards(
    std::size_t input, std::size_t pointing, double time_s, std::array<double, 2> band_hz,
    std::span<const SkyDirection> directions) const {
  if (array_) return array_->towards(stations(input), pointing, time_s, band_hz, directions);
  const std::vector<double> voltages =
      dishes_->voltages(input, pointing, time_s, (band_hz[0] + band_hz[1]) / 2, directions);
  std::vector<Response> responses(voltages.size());
  for (std::size_t i = 0; i < voltages.size(); ++i)
    responses[i][0] = responses[i][3] = static_cast<float>(voltages[i]);
  return responses;
}

}  // namespace uvsplat
