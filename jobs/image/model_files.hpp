#pragma once

#include "engine/formats/fits/fits_planes.hpp"
#include "jobs/image/image_outputs.hpp"
#include "jobs/image/planes/slice_imager.hpp"
#include "jobs/predict/predict.hpp"

// The model images that a run with some options writes, as a later run reads them.

namespace uvsplat {

/// Each with the channels and time steps that it is for.
std::vector<ModelFile> model_files(const ImagingOptions& options, const PlaneLayout& layout,
                                   ImageRole role);
/// Those that such a run's operators take.
std::vector<ModelFile> model_files(const ImagingOptions& options, const PlaneLayout& layout);

/// Predicts from those files into the inputs, which this process must have closed.
PredictReport predict_into_inputs(const ImagingOptions& options, std::vector<ModelFile> models,
                                  const RunContext& context);

/// For --continue and --start-model.
class EarlierModels {
 public:
  /// Planes that an interrupted run did not reach start empty. Throws InputError if no file is
  /// there, or one has the wrong planes.
  EarlierModels(const ImagingOptions& own, const RunContext& context);

  /// The models' size and scale where `wanted` has none. Throws InputError unless they then lie on
  /// that image's pixels.
  ImageGeometry complete(ImageGeometry wanted, const SkyDirection& centre) const;
  /// Throws InputError if the earlier run cut the band or the time into other parts.
  void check_planes(const PlaneLayout& layout, const PlaneOptions& planes) const;
  /// Taylor terms are expanded anew, about the slice's reference frequency.
  void load(SliceImager& slice) const;

 private:
  struct Source {
    std::filesystem::path path;
    FitsPlane plane;
  };

  DataOptions data_;
  std::string option_;
  std::map<std::filesystem::path, FitsPlanes> files_;
  std::map<PlaneId, Source> sources_;
};

}  // namespace uvsplat
