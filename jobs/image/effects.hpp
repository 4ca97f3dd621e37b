#pragma once

#include "compute/methods/method_plan.hpp"
#include "compute/probe/sky_response.hpp"
#include "engine/core/team.hpp"
#include "engine/formats/fits/effect_cards.hpp"
#include "engine/ops/flat_noise.hpp"
#include "engine/sky/primary_beam.hpp"
#include "jobs/options/imaging_options.hpp"

namespace uvsplat {

class Facets;
class StationBeams;

/// Σ weight · |response|² / Σ weight
struct BeamPower {
  HostImage image;
  /// Of the beam alone, times xᵏ for k from 0, with the Taylor weight x. None for one term.
  std::vector<HostImage> moments;
  std::vector<double> at_pointings;  ///< The peak may lie between the pixels, or outside them.
};

/// How well a product's samples see each pixel.
struct Sensitivity {
  /// √(Σ weight · |response|² / Σ weight), over its peak.
  HostImage beam;
  double peak = 1;
  std::vector<HostImage> moments;  ///< Those of the power from k = 1, over that of k = 0.
};

/// From the sum of every member's power. With `is_absolute`, the peak counts as 1.
Sensitivity sensitivity_of(BeamPower power, Team& team, bool is_absolute = false);

/// A mosaic has a beam even if none is named.
EffectOptions effect_options(const ImagingOptions& options);
/// For a run that has a mean beam.
std::shared_ptr<const StationBeams> mean_beam_of(const ImagingOptions& options,
                                                 const Instrument& instrument,
                                                 const Observation& observation,
                                                 const RunContext& context);

/// About how many times as long a term of a direct sum takes with its response.
inline constexpr int response_cost = 10;

/// The direction-dependent effects of a run.
class Effects {
 public:
  /// `observation` is about the image's centre.
  Effects(const EffectOptions& options, const Instrument& instrument,
          const Observation& observation, const std::vector<Product>& products,
          const RunContext& context);

  /// Throws UsageError if images cannot be made with these options through an aperture array.
  void check_imaging(const ImagingOptions& options) const;

  /// Those of a file; null if there are none.
  const JonesScreens* screens() const { return screens_.get(); }
  /// Whether the samples of each Stokes parameter see the skies of the others.
  bool mixes_stokes() const;
  /// Null if there are none.
  const Facets* facets() const { return facets_.get(); }
  /// Facets need it before any request.
  void lay_out(const ImageGeometry& geometry, const RunContext& context);
  /// How far the beams spread these samples on the uv plane.
  double reach_wavelengths(const SampleSet& samples) const;
  /// How wide an image must be to hold the pointings; 0 for any width.
  double field_rad() const { return primary_beam_ ? primary_beam_->field_rad() : 0; }

  /// Gives a request its beams and screens, for its samples and geometry. This must outlive them.
  /// `band_hz` is as in PrimaryBeam::patterns_of.
  void add_to(OperatorRequest& request, std::span<const double> band_hz = {}) const;
  BeamPower no_power(const ImageGeometry& geometry, int terms) const;
  /// Adds `share` times that of one of the products of a request that has them.
  void add_power(const OperatorRequest& request, std::size_t product, double share,
                 double reference_hz, BeamPower& sum) const;
  Flattening flattening(const Sensitivity& seen, Backend& backend) const;
  /// A mask of where the beam is above the limit. Throws InputError if that is nowhere.
  std::unique_ptr<Image> inside_limit(const HostImage& beam, Backend& backend) const;

 private:
  void read_facets(const EffectOptions& options, const Instrument& instrument,
                   const Observation& observation, const std::vector<Product>& products,
                   const RunContext& context);

  double beam_limit_;
  std::optional<PrimaryBeam> primary_beam_;
  std::shared_ptr<const StationBeams> stations_;  ///< Of an aperture array.
  std::shared_ptr<const JonesScreens> screens_;
  std::shared_ptr<Facets> facets_;
};

}  // namespace uvsplat
