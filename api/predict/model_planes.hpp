#pragma once

#include <limits>
#include <vector>

#include "api/predict/predict.hpp"
#include "engine/io/fits_planes.hpp"
#include "engine/io/read_plan.hpp"

namespace uvsplat {

inline constexpr IndexRange every_index{0, std::numeric_limits<int>::max()};

/// One plane of a model, and the samples that it is for.
struct ModelPlane {
  std::size_t file = 0;
  FitsPlane plane;
  IndexRange channels = every_index;
  IndexRange steps = every_index;
  std::optional<ChannelFilter> filter;  ///< What `channels` means for the inputs.
  /// No other plane is nearer to the frequencies above the first, and up to the second.
  double lowest_hz = 0;
  double highest_hz = std::numeric_limits<double>::infinity();
  bool mirrored = true;  ///< XY stands for YX too, unless that has its own model.

  int term() const { return plane.term.value_or(0); }
  bool serves(const Channel& channel) const;
  /// What its visibilities are multiplied by, as a Taylor term.
  double factor(double frequency_hz) const;
  /// How much of its visibility is in a correlation such as "XY", with the IAU's signs.
  Complex share_in(std::string_view correlation) const;
};

struct ModelPlanes {
  std::vector<FitsPlanes> files;
  std::vector<ModelPlane> planes;

  const ImageGeometry& geometry() const { return files.front().geometry; }
};

/// Reads the headers. Throws InputError for planes that contradict each other.
ModelPlanes list_model_planes(const std::vector<ModelFile>& models);

}  // namespace uvsplat
