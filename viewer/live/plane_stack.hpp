#pragma once

#include "engine/samples/ripple.hpp"
#include "jobs/image/planes/clean_group.hpp"
#include "jobs/image/run_plan.hpp"
#include "viewer/live/plane_names.hpp"

namespace uvsplat::live {

/// Every plane of settings that make several, imaged as `uvsplat image` would and held at once.
class PlaneStack {
 public:
  struct Finished {
    PlaneLabel label;
    HostImage image;
  };

  /// Makes the PSFs and the dirty images. Throws ResourceError if they could not be cleaned within
  /// the memory. The back end must outlive it.
  PlaneStack(const Settings& settings, Backend& backend, const BeamRule& beam,
             const RunContext& context);
  PlaneStack(const PlaneStack&) = delete;
  PlaneStack& operator=(const PlaneStack&) = delete;

  PlaneList list() const;
  const SampleCounts& counts() const { return counts_; }
  /// That of the first slice with samples.
  const ImagingPlan& plan() const { return plan_; }

  /// Goes back to the dirty images and to models of zeros.
  std::vector<CleanGroup> start_cleaning();
  /// Makes the finished images of the models and residuals as they are now.
  void restore(const RunContext& context);
  void forget_cleaning();
  void change_beam(const BeamRule& beam, const RunContext& context);

  /// The image that stands for this role in a plane; null for those of CLEAN, until it has run.
  const Finished* find(PlaneId plane, ImageRole role) const;
  /// Hands over the images that `uvsplat image` writes.
  void emit(const PlaneSink& sink) const;

  /// With imaging weights. A blank plane has no chunk.
  SampleSet samples(PlaneId plane) const;
  /// At those samples: the visibilities of an image, and those of the models.
  ChunkValues predict(PlaneId plane, const Image& image, const RunContext& context);
  ChunkValues predict_model(PlaneId plane, const RunContext& context);

 private:
  void plan_slices(std::vector<Slice> slices, const DataSummary& summary);
  void check_room() const;
  void keep_dirty(const SliceImager& slice, const std::string& origin);
  /// Those that have samples in the plane.
  std::vector<SliceImager*> slices_in(PlaneId plane) const;

  Settings settings_;
  Backend& backend_;
  PlaneLayout layout_;
  SampleCounts counts_;
  ImagingPlan plan_;
  SliceImagers slices_;
  std::vector<PlaneFinisher> finishers_;  ///< One for each interval, as each holds its beams.
  std::map<std::pair<ImageRole, PlaneId>, Finished> finished_;
  bool cleaned_ = false;
};

}  // namespace uvsplat::live
