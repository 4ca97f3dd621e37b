#pragma once

#include "jobs/options/imaging_flags.hpp"
#include "jobs/predict/predict.hpp"

namespace uvsplat::cli {

/// The flags that say how a model is predicted. They refer to this object, which must outlive them.
class ModelRequest {
 public:
  FlagGroup model_group();
  FlagGroup gridding_group();
  FlagGroup beam_group();

  /// For a command's further flags.
  ImagingFlags shared;
  PredictOptions settable;

  /// With the inputs and the selection.
  PredictOptions options(const Invocation& invocation) const;

 private:
  std::vector<ModelFile> beam_images_;
};

}  // namespace uvsplat::cli
