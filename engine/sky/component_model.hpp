#pragma once

#include <filesystem>
#include <span>

#include "engine/samples/samples.hpp"
#include "engine/sky/simulator/sky.hpp"

namespace uvsplat {

/// A component of any text model.
struct ModelComponent : SkyComponent {
  std::optional<SkyDirection> direction;  ///< If set, l and m are still to be found from it.
  /// Of ν/ν₀ − 1 from its first power on, in Jy, to add to Stokes I.
  std::vector<double> polynomial;
  /// Of log₁₀(ν/ν₀) from its first power on, to add to the spectral index.
  std::vector<double> curvature;

  /// I, Q, U and V. It needs a reference frequency, unless its spectrum is flat.
  std::array<double, 4> stokes_at(double hz) const;
};

/// Whether a model's file is text, and not FITS.
bool holds_components(const std::filesystem::path& path);
/// Reads a sky file, a source list or a Difmap model, which it tells by their content and name.
std::vector<ModelComponent> read_components(const std::filesystem::path& path,
                                            const RunContext& context);
/// Gives each its offsets from `centre`, and a reference frequency. Throws InputError, naming
/// `origin`, for one on the far side of the sky.
void place_components(std::span<ModelComponent> components, const SkyDirection& centre,
                      double band_centre_hz, const std::string& origin);

/// The direct sum of one Stokes parameter, as [row × channels + channel].
std::vector<Complex> sum_components(std::span<const ModelComponent> components, int stokes,
                                    std::span<const Uvw> uvw_m,
                                    std::span<const double> frequencies_hz,
                                    const RunContext& context);

/// A Gaussian's transform is exp(−this), for a baseline in wavelengths. Away from the centre, the
/// slope of w(n − 1) across the source shifts the (u, v) at which it is seen.
class GaussianDecay {
 public:
  explicit GaussianDecay(const SkyComponent& source);

  /// The baseline along the major axis, and along the minor one.
  std::array<double, 2> turned(const Uvw& baseline) const {
    const double u = baseline.u - baseline.w * tilt_u_;
    const double v = baseline.v - baseline.w * tilt_v_;
    return {u * sine_ + v * cosine_, u * cosine_ - v * sine_};
  }
  double operator()(const Uvw& baseline) const {
    const auto [along, across] = turned(baseline);
    return factor * (along * along * major_squared_ + across * across * minor_squared_);
  }

  static constexpr double factor = std::numbers::pi * std::numbers::pi / (4 * std::numbers::ln2);

 private:
  double tilt_u_;
  double tilt_v_;
  double sine_;
  double cosine_;
  double major_squared_;
  double minor_squared_;
};

}  // namespace uvsplat
