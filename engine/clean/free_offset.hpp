#pragma once

#include <map>
#include <memory>

#include "engine/clean/cross_validation.hpp"

namespace uvsplat {

/// Baselines too short to resolve the image, such as those between dishes on one site, add an even
/// offset to it. A component anywhere would take that offset, so CLEAN would scatter flux that lies
/// outside the image. This shows it planes from which the offset is gone.
/// All that it is given must outlive it.
class FreeOffset final : public HeldOutSamples {
 public:
  /// `beam_pixels` is the finest fringe.
  static bool is_needed(Backend& backend, const CleanSet& set, double beam_pixels);

  /// Takes the offset out of the residuals. `held_out` may be null.
  FreeOffset(Backend& backend, CleanSet whole, HeldOutSamples* held_out);

  CleanSet set();
  /// What those baselines see in the first plane, beyond its model.
  double flux_jy() const { return offset_jy_ / pedestal_; }

  std::vector<double> begin(std::span<Image* const> psfs, const RunContext& context) override;
  void make_residuals(std::span<Image* const> residuals, const RunContext& context) override;
  void end() override { held_out_->end(); }

 private:
  /// Returns it.
  double remove_mean(Image& image);
  void level_residuals();

  Backend& backend_;
  CleanSet whole_;
  HeldOutSamples* held_out_;
  std::unique_ptr<Image> ones_;
  std::map<const Image*, std::unique_ptr<Image>> level_psfs_;
  double pedestal_ = 0;
  double offset_jy_ = 0;
};

}  // namespace uvsplat
