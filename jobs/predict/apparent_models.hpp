#pragma once

#include <filesystem>
#include <map>
#include <optional>

#include "engine/core/run_context.hpp"
#include "jobs/predict/model_planes.hpp"

namespace uvsplat {

/// The way back to the true sky, for those of a model's files that show it times a beam image.
class ApparentModels {
 public:
  /// Throws InputError if a file lacks its beam image, or it is not known what it was seen through.
  ApparentModels(const ModelPlanes& model, const PredictOptions& options,
                 const RunContext& context);

  /// What to predict through: that of the options, or else what the files record.
  const EffectOptions& effects() const { return effects_; }
  /// By the model's file.
  const std::map<std::size_t, std::filesystem::path>& beam_images() const { return beam_images_; }
  /// Turns a plane's pixels into true fluxes, if they are not.
  void correct(const ModelPlane& plane, HostImage& image);

 private:
  EffectOptions effects_;
  std::map<std::size_t, std::filesystem::path> beam_images_;
  std::optional<FitsPlaneReader> reader_;
};

}  // namespace uvsplat
