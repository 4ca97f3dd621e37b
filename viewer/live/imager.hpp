#pragma once

#include "compute/registry.hpp"
#include "jobs/image/planes/clean_group.hpp"
#include "viewer/live/open_data.hpp"

namespace uvsplat::live {

/// Makes the dirty image and the PSF of one set of samples, again and again. One operator is
/// prepared for all of them, and a change of weights or cuts only reloads it.
class Imager {
 public:
  /// The samples and the back end must outlive it.
  Imager(const NumberedSamples& all, Backend& backend, Gridding gridding);

  const Gridding& gridding() const { return gridding_; }
  void image(const Cuts& cuts, const Weighting& weighting, const RunContext& context);

  /// Whether the images are those of `uvsplat image` bit for bit. That plans for the kept samples
  /// alone, so once some are cut, they otherwise agree only within the epsilon.
  bool exact() const { return in_use_->plan.extent.count == data_.extent.count; }
  /// Plans for the kept samples, and images them again.
  void make_exact(const RunContext& context);

  /// With imaging weights, and the cut samples dropped.
  const LoadedData& data() const { return data_; }
  const ImagingPlan& plan() const { return in_use_->plan; }
  Backend& backend() const { return backend_; }
  MeasurementOperator& measurement() const { return *in_use_->measurement; }
  const Image& dirty() const { return *dirty_; }
  const Image& psf() const { return *psf_; }

  /// Makes a model of zeros, and its residual. The images must be exact.
  CleanGroup start_cleaning();
  const Image& model() const { return *model_; }
  const Image& residual() const { return *residual_; }

 private:
  struct Prepared {
    ImagingPlan plan;
    std::unique_ptr<MeasurementOperator> measurement;
  };

  void restore_samples(const Cuts& cuts);
  void prepare_for_all(const RunContext& context);
  Prepared prepare(const RunContext& context) const;
  void transform(const RunContext& context);

  const NumberedSamples& all_;
  Backend& backend_;
  Gridding gridding_;
  LoadedData data_;
  Cuts cuts_;
  Weighting weighting_;
  bool taper_dropped_some_ = false;

  std::optional<Prepared> for_all_;
  std::optional<Prepared> for_kept_;
  Prepared* in_use_ = nullptr;
  std::unique_ptr<Image> dirty_;
  std::unique_ptr<Image> psf_;
  std::unique_ptr<Image> model_;
  std::unique_ptr<Image> residual_;
};

}  // namespace uvsplat::live
