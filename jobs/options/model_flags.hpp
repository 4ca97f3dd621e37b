#pragma once

#include "jobs/calibrate/calibrate.hpp"
#include "jobs/calibrate/fit.hpp"
#include "jobs/options/imaging_flags.hpp"
#include "jobs/predict/predict.hpp"

namespace uvsplat {

/// The flags that say how a model is predicted. They refer to this object, which must outlive them.
class ModelFlags {
 public:
  ImagingFlags shared;
  PredictOptions settable;
  bool quiet = false;

  /// With the inputs and the selection.
  PredictOptions prediction(const Invocation& invocation) const;

 protected:
  FlagGroup model_group();
  FlagGroup gridding_group();
  FlagGroup beam_group();

 private:
  std::vector<ModelFile> beam_images_;
};

// The whole tables of three commands, and of the Python functions of their names.

struct PredictFlags : ModelFlags {
  std::vector<FlagGroup> groups();
};

struct CalibrateFlags : ModelFlags {
  std::vector<FlagGroup> groups();
  CalibrateOptions options(const Invocation& invocation) const;

  bool keeps_flux_scale = false;
  std::filesystem::path report;
};

struct FitFlags {
  std::vector<FlagGroup> groups();
  FitOptions options(const Invocation& invocation) const;

  ImagingFlags shared;
  FitOptions settable;
  bool quiet = false;
};

}  // namespace uvsplat
