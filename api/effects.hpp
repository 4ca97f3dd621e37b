#pragma once

#include "api/imaging_options.hpp"
#include "api/methods/method_plan.hpp"
#include "engine/effects/primary_beam.hpp"

namespace uvsplat {

/// How well a product's samples see each pixel.
struct Sensitivity {
  /// √(Σ weight · |response|² / Σ weight), over its peak.
  HostImage beam;
  double peak = 1;
};

/// The direction-dependent effects of a run.
class Effects {
 public:
  /// `observation` is about the image's centre. A mosaic has an Airy beam unless another is named.
  Effects(const ImagingOptions& options, VisibilitySource& source, const Observation& observation,
          const RunContext& context);

  /// Below this beam, nothing is corrected for it.
  double beam_limit() const { return beam_limit_; }
  /// How wide an image must be to hold the pointings; 0 for any width.
  double field_rad() const { return primary_beam_ ? primary_beam_->field_rad() : 0; }

  /// Gives a request its beams and screens. This must outlive them.
  void add_to(OperatorRequest& request) const;
  /// Of one of the products of a request that has them.
  Sensitivity sensitivity(const OperatorRequest& request, std::size_t product) const;

 private:
  double beam_limit_;
  std::optional<PrimaryBeam> primary_beam_;
  std::shared_ptr<const JonesScreens> screens_;
};

}  // namespace uvsplat
