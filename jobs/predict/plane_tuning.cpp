#include "jobs/predict/plane_tuning.hpp"

#include <algorithm>

#include "engine/formats/datasets/spectral_stages.hpp"

namespace uvsplat {
namespace {

/// The Earth's and the Sun's motions add up to some 50 km/s.
constexpr double max_doppler_shift = 2e-4;
/// Rounding must not give a channel a share in its neighbours' planes.
constexpr double negligible_overlap = 1e-5;

double overlap_share(ChannelEdges plane, ChannelEdges channel) {
  if (channel.width_hz() == 0) return plane.holds(channel.low_hz) ? 1 : 0;
  const double share = shared_hz(plane, channel) / channel.width_hz();
  return share < negligible_overlap ? 0 : share;
}

ChannelEdges band_of(const Channel& channel) {
  return {channel.frequency_hz() - channel.width_hz / 2,
          channel.frequency_hz() + channel.width_hz / 2};
}

bool was_regridded(const FitsPlanes& file) {
  return !file.regridding.empty() && file.regridding != "none";
}

}  // namespace

PlaneTuning::PlaneTuning(const ModelPlanes& model, const Part& field, const ReadBand& band)
    : model_(&model), is_stated_(!field.input->setups().at(band.setup).spectral_frame.empty()) {
  for (const ModelPlane& plane : model.planes) {
    const FitsPlanes& file = model.files[plane.file];
    const std::string& frame = file.spectral_frame;
    if ((plane.rivals || was_regridded(file)) && !frame.empty() && !to_frame_.contains(frame) &&
        !same_spectral_frame(frame, spectral_frame_of(field, band)))
      to_frame_.emplace(frame, uvsplat::doppler_of(field, band, frame));
  }
}

/// Data that name no frame were taken as topocentric by a run that converted them.
const DopplerTrack* PlaneTuning::doppler_of(const ModelPlane& plane) const {
  const FitsPlanes& file = model_->files[plane.file];
  const auto found = to_frame_.find(file.spectral_frame);
  return found == to_frame_.end() || (!is_stated_ && file.regridding.empty()) ? nullptr
                                                                              : &found->second;
}

bool PlaneTuning::shares_out(const ModelPlane& plane) const {
  const ChannelEdges band = plane.plane.band;
  return was_regridded(model_->files[plane.file]) ||
         (plane.rivals && doppler_of(plane) != nullptr &&
          band.width_hz() < max_doppler_shift * band.low_hz);
}

bool PlaneTuning::serves(const ModelPlane& plane, const Channel& channel) const {
  const DopplerTrack unmoved;
  const DopplerTrack& doppler = doppler_of(plane) != nullptr ? *doppler_of(plane) : unmoved;
  if (!shares_out(plane)) return plane.serves(channel.frequency_hz() * doppler.middle());
  const ChannelEdges own = band_of(channel);
  return shared_hz(plane.plane.band,
                   hull(own.times(doppler.lowest()), own.times(doppler.highest()))) >=
         negligible_overlap * own.width_hz();
}

double PlaneTuning::share(const ModelPlane& plane, const Channel& channel, double time_s) const {
  const DopplerTrack* doppler = doppler_of(plane);
  return overlap_share(plane.plane.band,
                       band_of(channel).times(doppler != nullptr ? doppler->at(time_s) : 1));
}

}  // namespace uvsplat
