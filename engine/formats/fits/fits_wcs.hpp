#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/formats/fits/sky_map.hpp"

namespace uvsplat {

class FitsReader;

/// The world coordinates of a FITS image, as wcslib reads them. Axes and pixels count from 0. An
/// axis is checked only when it is asked for, and a bad one is then an InputError.
class FitsWcs {
 public:
  /// Of the present HDU, where the file must be whenever this is used. Where CRPIX is missing it is
  /// the central pixel on the first two axes, and the first pixel on the others.
  FitsWcs(FitsReader& file, std::span<const long long> shape);

  /// There may be more than the pixels have.
  int axes() const;
  /// CTYPE, in capitals.
  std::string type(int axis) const;
  /// CRPIX.
  double reference_pixel(int axis) const;
  /// MJD-OBS or DATE-OBS, as a Modified Julian Date in seconds; 0 without them.
  double date_s() const;

  /// Nothing unless the first two axes are a longitude and a latitude, with steps.
  std::optional<SkyMap> sky() const;
  /// Of first two axes that are not that; 0 unless they are angles, with steps.
  double plain_scale_rad() const;

  /// In `unit`, such as "s"; for an empty one, as the file has them.
  std::vector<double> values(int axis, std::span<const double> pixels,
                             const std::string& unit = {}) const;
  /// Whether it is one of frequency, wavelength, velocity or the like.
  bool is_spectral(int axis) const;
  /// Empty without CRVAL, and for velocities without a rest frequency.
  std::vector<double> frequencies_hz(int axis, std::span<const double> pixels) const;

 private:
  void fill_in_defaults();
  bool has(std::string_view key, int axis) const;
  bool has_steps() const;
  void read_tables() const;
  std::shared_ptr<wcsprm> subset(std::vector<int> axes) const;
  void check(int status, int axis) const;

  FitsReader& file_;
  std::vector<long long> shape_;
  std::shared_ptr<wcsprm> all_;
};

}  // namespace uvsplat
