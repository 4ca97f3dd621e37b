#pragma once

#include <array>

#include "jobs/image/cleaner.hpp"
#include "viewer/live/chart.hpp"
#include "viewer/live/cube.hpp"
#include "viewer/live/grid_probe.hpp"
#include "viewer/live/plane_names.hpp"
#include "viewer/live/point_cloud.hpp"

namespace uvsplat::live {

enum class ImageKind { psf, dirty, model, residual, restored };
inline constexpr std::array image_kinds{ImageKind::psf, ImageKind::dirty, ImageKind::model,
                                        ImageKind::residual, ImageKind::restored};

struct StageTime {
  std::string stage;
  double seconds = 0;
  double device_seconds = 0;  ///< From the device's timestamps.
};

/// All that there is to show at one moment. It never changes once it is published.
struct Snapshot : Settings {
  std::shared_ptr<const PlaneList> planes;  ///< Null unless there are several.
  PlaneId plane;                            ///< Which of them all the rest is about.
  bool blank = false;
  bool corrected = false;  ///< Whether the restored image is divided by the primary beam.
  /// Before CLEAN the model is null, and the residual and restored images are the dirty one. A
  /// plain image has the place of the restored one, and the rest are null.
  std::array<SharedPlane, image_kinds.size()> images;
  SharedPlane mask;
  std::optional<Beam> beam;
  /// The images' share of the samples: below 1 in a preview.
  double share = 1;
  SampleCounts counts;
  std::string plan;
  std::vector<std::string> warnings;

  CleanProgress clean;
  SharedModel model;  ///< Where CLEAN has got to since the request's last reset, which is this one.
  int resets = 0;
  double model_flux_jy = 0;
  SharedCloud points;
  std::shared_ptr<const Chart> chart;
  /// The last lasso, and the samples within it.
  std::pair<std::shared_ptr<const Lasso>, SpanList> lassoed;
  std::shared_ptr<const Cube> cube;      ///< Null unless there are several channels.
  MomentKind moment = MomentKind::none;  ///< It has the place of the restored image.
  LinearPolarisation polarisation;
  std::shared_ptr<const GridPicture> grid;
  std::optional<std::vector<RippleSource>> ripple;

  std::vector<StageTime> imaging_times;  ///< Of the last dirty image and PSF.
  std::vector<StageTime> clean_times;    ///< Of all its steps of CLEAN.

  /// Whether a spectral index has the place of the restored image.
  bool shows_index() const {
    return moment == MomentKind::none && plane.term == alpha_term && (*this)[ImageKind::model];
  }
  const SharedPlane& operator[](ImageKind kind) const { return images[static_cast<int>(kind)]; }
  SharedPlane& operator[](ImageKind kind) { return images[static_cast<int>(kind)]; }
};

}  // namespace uvsplat::live
