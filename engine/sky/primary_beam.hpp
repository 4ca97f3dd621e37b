#pragma once

#include <memory>
#include <optional>

#include "engine/core/celestial.hpp"
#include "engine/core/instrument.hpp"
#include "engine/formats/fits/beam_file.hpp"
#include "engine/sky/beam_options.hpp"
#include "engine/sky/beam_patterns.hpp"
#include "engine/sky/telescopes/measured_dish.hpp"

namespace uvsplat {

/// The power that an array's pairs of dishes take in from each direction.
class PrimaryBeam {
 public:
  /// `observation` is about the image's centre. Throws InputError where the data or the file lack
  /// what the model needs.
  PrimaryBeam(const BeamOptions& options, Instrument instrument, const Observation& observation,
              const std::vector<Product>& products);

  /// The model and its width, in a line.
  std::string describe() const;
  /// How wide an image must be to hold every pointing's main lobe.
  double field_rad() const;
  /// It must outlive them. Where the samples have only some of the channels of `band_hz`, they get
  /// the patterns that they would have among all.
  std::shared_ptr<const BeamPatterns> patterns_of(const SampleSet& samples, Product product,
                                                  std::span<const double> band_hz = {}) const;
  /// Where the pointings lie in the image.
  std::vector<DirectionCosines> pointings() const;

  /// Pointings with the same number have the same beams.
  std::size_t aim_of(std::size_t pointing) const { return aim_of_pointing_.at(pointing); }
  /// Of each dish of an input, as [antenna · directions + direction]. Not for a file, which has
  /// only powers.
  std::vector<double> voltages(std::size_t input, std::size_t pointing, double time_s, double hz,
                               std::span<const SkyDirection> directions) const;

 private:
  class Patterns;

  double width_rad(double hz, double diameter_m) const;
  double smallest_diameter_m() const;
  /// Of one dish, at the sine of the angle from its axis.
  double voltage(double hz, double diameter_m, double sine) const;
  double diameter_m(std::size_t input, int antenna) const;
  void choose_optics();
  void find_aims();
  void find_sites();

  struct Site {
    double latitude_rad = 0;
    double longitude_rad = 0;
  };

  /// One of the distinct pointings.
  struct Aim {
    SkyDirection direction;
    std::complex<double> offset_rad;  ///< Of the beam, in the dish's own frame.
    SkyDirection of_date;             ///< Apparent, from the origin of the Earth's rotation angle.
    double north_rad = 0;             ///< The position angle there of the image's north.

    /// The position angle of the zenith.
    double parallactic_angle_rad(const Site& site, double time_s) const;
  };

  BeamOptions options_;
  Instrument instrument_;
  Observation observation_;
  std::vector<Aim> aims_;
  std::vector<std::size_t> aim_of_pointing_;
  bool gaussian_;
  std::optional<BeamFile> file_;
  std::optional<MeasuredDish> measured_;
  std::vector<std::optional<Site>> turning_at_;  ///< For each input.
};

}  // namespace uvsplat
