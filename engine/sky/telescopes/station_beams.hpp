#pragma once

#include <array>
#include <complex>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engine/core/host_image.hpp"
#include "engine/core/instrument.hpp"
#include "engine/samples/samples.hpp"
#include "engine/sky/beam_options.hpp"

namespace uvsplat {

class ApertureArray;
class PrimaryBeam;

/// Each station's voltage beam, from the telescope's name and tables. Any thread may call these.
class StationBeams {
 public:
  /// xx, xy, yx and yy. A baseline sees J₁ B J₂ᴴ of a sky whose coherency is B.
  using Response = std::array<std::complex<float>, 4>;

  /// The model may be "airy" or "gaussian"; an empty one means "auto". Throws InputError for a
  /// telescope that is unknown, or for data that lack its tables.
  StationBeams(const BeamOptions& options, const Instrument& instrument,
               const Observation& observation);

  /// The model, its source and its limits, in a line.
  std::string describe() const;
  /// For each station of that input, towards a direction in the observation's frame. Dishes are
  /// scalar.
  std::vector<Response> at(std::size_t input, std::size_t pointing, double time_s, double hz,
                           const SkyDirection& direction) const;
  /// The same for many directions, as [station · directions + direction], and for the middle of
  /// the channels between two frequencies.
  std::vector<Response> towards(std::size_t input, std::size_t pointing, double time_s,
                                std::array<double, 2> band_hz,
                                std::span<const SkyDirection> directions) const;

  /// Null for dishes.
  const ApertureArray* aperture_array() const { return array_.get(); }
  /// Whether an aperture array's beam is divided by that of a centre, as the options or the data
  /// say.
  bool is_differential() const;
  /// Samples of the same kind have the same beams.
  std::size_t kind_of(std::size_t input, std::size_t pointing) const;
  std::size_t stations(std::size_t input) const { return stations_.at(input); }
  const BeamOptions& options() const { return options_; }
  const Observation& observation() const { return observation_; }

 private:
  BeamOptions options_;
  Observation observation_;
  std::vector<std::size_t> stations_;
  std::vector<std::size_t> first_alike_;  ///< For each input, the first with dishes of its sizes.
  std::shared_ptr<const PrimaryBeam> dishes_;
  std::shared_ptr<const ApertureArray> array_;
};

/// The Stokes I power response on an image's pixels: the mean over these weighted samples' times,
/// channels and baselines. It is zero off the sky. `centre` is the image's, in the observation's
/// frame. Long observations take longer steps than `update_s`, which bounds the time to seconds.
HostImage mean_beam(const StationBeams& beams, const SampleSet& samples,
                    const ImageGeometry& geometry, const SkyDirection& centre, double update_s);

}  // namespace uvsplat
