#pragma once

#include <array>
#include <complex>
#include <filesystem>
#include <functional>
#include <vector>

#include "engine/core/geometry.hpp"
#include "engine/core/index_range.hpp"
#include "engine/core/observation.hpp"
#include "engine/core/polygon.hpp"
#include "engine/samples/samples.hpp"

namespace uvsplat {

/// A 2 × 2 matrix in the basis of the feeds, row by row.
using Jones = std::array<std::complex<double>, 4>;

/// One TEC unit turns the phase by this many radians, divided by the frequency in Hz.
inline constexpr double tec_phase_rad_hz = -8.44797245e9;

/// Evenly spaced times or frequencies. A screen holds for half a step on either side.
struct ScreenAxis {
  double first = 0;
  double step = 0;  ///< Zero for one screen that holds everywhere, or for uneven steps.
  int count = 1;
  /// For uneven steps: where each but the last ends. The outer two then hold everywhere beyond.
  std::vector<double> edges;

  int nearest(double value) const;
  bool covers(double value) const;
};

/// What a file of screens says about its pixels.
struct ScreenLayout {
  std::filesystem::path path;
  int width = 1;
  int height = 1;
  SkyDirection direction;  ///< Of the reference pixel.
  double reference_x = 0;  ///< From 0.
  double reference_y = 0;
  double step_l = 0;  ///< From one pixel to the next.
  double step_m = 0;
  /// The pixel of a direction in that frame, unless they are upright in the SIN projection.
  std::function<std::optional<Point>(const SkyDirection&)> pixel_at;
  /// 1 for TEC; 8 for the real and imaginary parts of a Jones matrix; 4 for those of its diagonal.
  int parts = 1;
  int antennas = 1;
  ScreenAxis frequencies;
  ScreenAxis times;
};

/// The steps of time and frequency that some samples use.
struct ScreenSteps {
  IndexRange times;
  IndexRange frequencies;
};

/// Each station's Jones matrix, by direction, time and frequency. A baseline sees J₁ B J₂ᴴ of a
/// sky whose coherency is B. Any thread may call these.
class JonesScreens {
 public:
  static constexpr int max_taps = 6;

  /// How to interpolate any screen at one direction.
  struct Stencil {
    IndexRange columns;
    IndexRange rows;
    std::array<double, max_taps> along_x{};
    std::array<double, max_taps> along_y{};
  };

  /// `values` is indexed [time][frequency][antenna][part][y][x]. Directions will be given from
  /// `centre`.
  JonesScreens(ScreenLayout layout, std::vector<float> values, SkyDirection centre,
               bool circular_feeds);

  const ScreenLayout& layout() const { return layout_; }
  bool is_tec() const { return layout_.parts == 1; }
  bool circular_feeds() const { return circular_feeds_; }

  int index(int time_step, int frequency_step, int antenna) const {
    return (time_step * layout_.frequencies.count + frequency_step) * layout_.antennas + antenna;
  }
  int index_at(double time_s, double frequency_hz, int antenna) const {
    return index(layout_.times.nearest(time_s), layout_.frequencies.nearest(frequency_hz), antenna);
  }
  Stencil stencil(double l, double m) const;
  /// A screen's TEC, or one of the eight real numbers of its matrix.
  double value(int screen, int part, const Stencil& where) const;
  Jones jones(int screen, const Stencil& where, double frequency_hz) const;
  /// The sum of the squared differences between a screen's neighbouring pixels.
  double roughness(int screen) const;

  // Each throws an InputError that names the file and what it lacks.

  void check_antenna(int antenna) const;
  void check_time(double time_s) const;
  void check_frequency(double frequency_hz) const;
  /// `what` lies at l and m, such as "a source".
  void check_direction(double l, double m, std::string_view what) const;
  void check_image(const ImageGeometry& geometry) const;
  /// Checks every sample that is kept.
  ScreenSteps steps_of(const SampleSet& samples) const;

 private:
  /// NaN on the far side of the sky.
  std::array<double, 2> pixel_at(double l, double m) const;
  const float* plane(int screen, int part) const;

  ScreenLayout layout_;
  std::vector<float> values_;
  SkyDirection centre_;
  bool circular_feeds_;
};

/// Reads a FITS file with the axes RA, DEC, ANTENNA, FREQ and TIME, and MATRIX unless it holds TEC.
/// Throws InputError.
JonesScreens read_jones_screens(const std::filesystem::path& path, const SkyDirection& centre,
                                bool circular_feeds);

}  // namespace uvsplat
