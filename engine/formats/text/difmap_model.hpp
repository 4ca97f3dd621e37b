#pragma once

#include <array>
#include <filesystem>
#include <span>

#include "engine/core/units.hpp"
#include "engine/sky/simulator/sky.hpp"

namespace uvsplat {

/// Difmap's unit of angle.
inline constexpr double mas_rad = arcsec_rad / 1000;

/// A line of a .mod file: a point or an elliptical Gaussian.
struct DifmapComponent {
  /// In Jy, mas and degrees east of north. The major axis is a full width at half maximum.
  enum Parameter { flux, radius, theta, major_axis, ratio, phi, index, parameters };

  std::array<double, parameters> values{0, 0, 0, 0, 1, 0, 0};
  std::array<bool, parameters> varies{};    ///< A v after the number.
  std::array<double, parameters> errors{};  ///< Of a fit.
  bool is_gaussian = false;
  double reference_hz = 0;  ///< Of the spectral index; 0 for none.

  SkyComponent on_sky() const;
  bool operator==(const DifmapComponent&) const = default;
};

inline constexpr std::array<std::string_view, DifmapComponent::parameters> difmap_parameter_names{
    "flux_jy", "radius_mas", "theta_deg", "major_mas", "axial_ratio", "phi_deg", "spectral_index"};

/// By its name, or by Difmap's own heading.
bool is_difmap_model(const std::filesystem::path& path, std::string_view text);
/// At least one. Throws an InputError that names the line.
std::vector<DifmapComponent> parse_difmap_model(std::string_view text, const std::string& origin);
/// The errors follow each line as a comment.
std::string format_difmap_model(std::span<const DifmapComponent> components,
                                const SkyDirection& centre);

}  // namespace uvsplat
