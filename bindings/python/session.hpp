#pragma once

#include <memory>

#include "bindings/held_images.hpp"
#include "jobs/image/imaging_session.hpp"

namespace uvsplat {

/// A CLEAN that its caller steps. Calls from several threads take turns.
class SteppedClean {
 public:
  /// Reads the samples if it lacks those of this request, and makes the images of the present
  /// models. If the request is refused, the earlier one holds.
  void update(const ImageRequest& request, const Monitor& monitor);
  /// So many components, or with 0 a major cycle. Returns whether there is more to do.
  bool step(int components, const Monitor& monitor);
  void restart();
  /// With a name, it writes the files too.
  HeldImages images(const std::string& name, const Monitor& monitor);
  /// Of the first plane.
  CleanProgress progress();

 private:
  ImagingOptions asked_;    ///< As the request parses.
  ImagingOptions options_;  ///< With the channels that the samples have.
  std::unique_ptr<StoredSamples> samples_;
  std::unique_ptr<ImagingSession> session_;
};

}  // namespace uvsplat
