#pragma once

#include <limits>
#include <memory>
#include <vector>

#include "engine/formats/datasets/dataset.hpp"
#include "engine/formats/fits/fits_planes.hpp"
#include "jobs/predict/predict.hpp"

namespace uvsplat {

inline constexpr IndexRange every_index{0, std::numeric_limits<int>::max()};

/// One plane of a model, and the samples that it is for.
struct ModelPlane {
  std::size_t file = 0;
  FitsPlane plane;
  IndexRange channels = every_index;
  IndexRange steps = every_index;
  /// The planes among which a channel chooses, by rising frequency; none if this is the only one.
  std::shared_ptr<const std::vector<FitsPlane>> rivals;
  std::size_t place = 0;  ///< Of its own frequency among them.
  bool mirrored = true;   ///< XY stands for YX too, unless that has its own model.

  int term() const { return plane.term.value_or(0); }
  /// Of rivals, the one whose band holds the channel serves it, or else the one whose band is
  /// nearest. Where bands overlap, the nearest frequency decides. It does not look at `channels`.
  bool serves(double frequency_hz) const;
  /// What its visibilities are multiplied by, as a Taylor term.
  double factor(double frequency_hz) const;
  /// How much of its visibility is in a correlation such as "XY", with the IAU's signs.
  Complex share_in(std::string_view correlation) const;
};

struct ModelPlanes {
  std::vector<FitsPlanes> files;
  std::vector<ModelPlane> planes;
};

/// Reads the headers. Throws InputError for planes that contradict each other.
ModelPlanes list_model_planes(const std::vector<ModelFile>& models);

}  // namespace uvsplat
