#pragma once

#include "engine/samples/ripple.hpp"
#include "jobs/image/imaging_session.hpp"
#include "viewer/live/cube.hpp"
#include "viewer/live/plane.hpp"
#include "viewer/live/plane_names.hpp"

namespace uvsplat::live {

/// A session, and the images that it has handed over, as planes to show.
class SessionPlanes {
 public:
  /// The arguments must outlive it.
  explicit SessionPlanes(const StoredSamples& samples);

  ImagingSession& session() { return session_; }
  const ImagingSession& session() const { return session_; }
  /// Makes the PSFs and the dirty images, unless the session has those of these options. CLEAN goes
  /// back to `start`.
  void image(const ImagingOptions& options, const SharedModel& start, const RunContext& context);
  void restart(const SharedModel& start);

  PlaneList list() const;
  /// The image that stands for this role in a plane; null if there is none yet. It is the same
  /// while its pixels are.
  SharedPlane plane(PlaneId id, ImageRole role);
  const std::optional<Beam>& beam(PlaneId id) const;
  ChannelEdges band(PlaneId id) const;
  /// The restored image or, before there is a model, the dirty one.
  SharedImage best_image(PlaneId id, bool corrected) const;
  /// Those of the plane's interval and product.
  Cube cube(PlaneId id, bool corrected) const;

  /// With imaging weights. A blank plane has no chunk. They hold until the next call, or until the
  /// session images again.
  const SampleSet& samples(PlaneId id, const RunContext& context);
  /// At those samples: the visibilities of an image, and those of the models.
  ChunkValues predict(PlaneId id, const HostImage& image, const RunContext& context);
  ChunkValues predict_model(PlaneId id, const RunContext& context);

 private:
  struct Finished {
    PlaneLabel label;
    SharedImage image;
    std::weak_ptr<const Plane> shown;
  };

  void take(const PlaneLabel& label, const HostImage& image);
  std::optional<double> noise_in_beam(const Finished& finished) const;
  /// Those that have samples in the plane.
  std::vector<SliceImager*> slices_in(PlaneId id) const;
  ChunkValues from_each_slice(PlaneId id, const std::function<ChunkValues(SliceImager&)>& predict);

  std::map<std::pair<ImageRole, PlaneId>, Finished> finished_;
  SampleSet gathered_;
  ImagingSession session_;
};

}  // namespace uvsplat::live
