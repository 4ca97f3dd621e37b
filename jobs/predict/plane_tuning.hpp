#pragma once

#include <map>
#include <string>

#include "engine/formats/datasets/part.hpp"
#include "jobs/predict/model_planes.hpp"

namespace uvsplat {

/// How the channels of one band fall on a model's planes, which may be in another spectral frame.
/// The planes of a line are shared out by their overlap with each channel at each time, and reach
/// no further than their own bands.
class PlaneTuning {
 public:
  /// The model must outlive it.
  PlaneTuning(const ModelPlanes& model, const Part& field, const ReadBand& band);

  /// Whether a plane has a share in a channel at any time.
  bool serves(const ModelPlane& plane, const Channel& channel) const;
  /// Whether that share can be less than all.
  bool shares_out(const ModelPlane& plane) const;
  double share(const ModelPlane& plane, const Channel& channel, double time_s) const;

 private:
  /// Null where the frames are the same, or not known.
  const DopplerTrack* doppler_of(const ModelPlane& plane) const;

  const ModelPlanes* model_;
  std::map<std::string, DopplerTrack> to_frame_;
  bool is_stated_;  ///< Whether the data name their frame.
};

}  // namespace uvsplat
