#pragma once

#include <map>

#include "api/planes/plane_image.hpp"
#include "api/planes/slice_imager.hpp"
#include "engine/imaging/beam_fit.hpp"

namespace uvsplat {

/// How the restoring beam is found.
struct BeamRule {
  std::optional<Beam> given;
  bool circular = false;  ///< Make a fitted beam round, with the same area.
  BeamWindow window = BeamWindow::main_lobe;

  bool operator==(const BeamRule&) const = default;
};

/// Turns slices into finished images: it fits beams, restores, and averages each interval's
/// channels. Intervals come one after another, and each method takes their slices in order.
class PlaneFinisher {
 public:
  /// The layout must outlive it.
  PlaneFinisher(const PlaneLayout& layout, const PlaneOptions& options, BeamRule beam,
                PlaneSink sink);

  /// Before the slice's other images, if it has a PSF.
  void add_psf(const SliceImager& slice, const RunContext& context);
  /// While its residuals are still the dirty images. Uncleaned, they are what a beam corrects.
  void add_dirty(const SliceImager& slice, bool will_clean = true);
  void add_cleaned(SliceImager& slice, const RunContext& context);

 private:
  struct Mean {
    HostImage image;
    double weight = 0;
  };

  PlaneLabel label_of(const SliceImager& slice, std::size_t product, ImageRole role) const;
  PlaneLabel label_of_mean(const SliceImager& slice, std::size_t product, ImageRole role,
                           double weight) const;
  std::optional<Beam> beam_of(int channel) const;
  void fit(int channel, const HostImage& psf, const RunContext& context);
  /// Hands over a plane, and adds it to its mean.
  void emit(const PlaneLabel& label, const HostImage& image);
  /// None until the interval's last channel is in.
  std::optional<Mean> take_mean(const SliceImager& slice, std::size_t product, ImageRole role);
  void emit_restored(PlaneLabel label, const SliceImager& slice, const HostImage& model,
                     HostImage residual, const RunContext& context);
  /// The beam, and the image divided by it, where the slice has one; or the same for their means.
  void emit_corrected(PlaneLabel label, const SliceImager& slice, const HostImage& image);
  void add_terms(SliceImager& slice, std::size_t product, const RunContext& context);

  const PlaneLayout& layout_;
  int channels_;
  BeamRule rule_;
  PlaneSink sink_;
  std::map<int, Beam> beams_;
  std::map<std::pair<ImageRole, std::size_t>, Mean> means_;
};

}  // namespace uvsplat
