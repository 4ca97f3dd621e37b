#pragma once

#include "api/imaging_options.hpp"
#include "api/methods/method_plan.hpp"
#include "engine/core/team.hpp"
#include "engine/effects/primary_beam.hpp"
#include "engine/ops/flat_noise.hpp"

namespace uvsplat {

/// Σ weight · |response|² / Σ weight
struct BeamPower {
  HostImage image;
  std::vector<double> at_pointings;  ///< The peak may lie between the pixels, or outside them.
};

/// How well a product's samples see each pixel.
struct Sensitivity {
  /// √(Σ weight · |response|² / Σ weight), over its peak.
  HostImage beam;
  double peak = 1;
};

/// From the sum of every member's power.
Sensitivity sensitivity_of(BeamPower power, Team& team);

/// The direction-dependent effects of a run.
class Effects {
 public:
  /// `observation` is about the image's centre. A mosaic has an Airy beam unless another is named.
  Effects(const ImagingOptions& options, VisibilitySource& source, const Observation& observation,
          const RunContext& context);

  /// How wide an image must be to hold the pointings; 0 for any width.
  double field_rad() const { return primary_beam_ ? primary_beam_->field_rad() : 0; }

  /// Gives a request its beams and screens. This must outlive them.
  void add_to(OperatorRequest& request) const;
  BeamPower no_power(const ImageGeometry& geometry) const;
  /// Adds `share` times that of one of the products of a request that has them.
  void add_power(const OperatorRequest& request, std::size_t product, double share,
                 BeamPower& sum) const;
  Flattening flattening(const Sensitivity& seen, Backend& backend) const;
  /// A mask of where the beam is above the limit. Throws InputError if that is nowhere.
  std::unique_ptr<Image> inside_limit(const HostImage& beam, Backend& backend) const;

 private:
  double beam_limit_;
  std::optional<PrimaryBeam> primary_beam_;
  std::shared_ptr<const JonesScreens> screens_;
};

}  // namespace uvsplat
