#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/core/observation.hpp"
#include "engine/core/run_context.hpp"
#include "engine/samples/visibility_source.hpp"

namespace uvsplat {

/// A dispersed square pulse from a point, with a flat spectrum.
struct Burst {
  double time_s = 0;  ///< Its middle's arrival in the highest channel, from the first time step.
  double dm = 0;      ///< In pc/cm³.
  double width_s = 0;
  double flux_jy = 0;
  double l = 0;  ///< Direction cosines, east and north of the phase centre.
  double m = 0;
};

/// Standard deviations of each antenna's phase, and of the logarithm of its amplitude.
struct GainErrors {
  double phase_rad = 0;
  double amplitude = 0;

  bool operator==(const GainErrors&) const = default;
};

/// What to observe, and how. Whatever is not set comes from the preset.
struct SimulationOptions {
  std::string preset = "demo";
  std::string array;                   ///< A built-in array's name, or a file of positions.
  std::string sky;                     ///< A built-in sky's name, a text file or a FITS image.
  std::optional<double> latitude_rad;  ///< Of an array whose positions are local.
  std::optional<double> ra_rad;        ///< A FITS sky's own centre comes before the preset's.
  std::optional<double> dec_rad;
  std::optional<double> duration_s;  ///< Centred on transit.
  std::optional<std::int64_t> times;
  std::optional<double> frequency_hz;  ///< The middle of the band.
  std::optional<double> bandwidth_hz;
  std::optional<std::int64_t> channels;
  std::optional<double> noise_jy;  ///< In the real and the imaginary part of each correlation.
  /// "linear" or "circular", for four correlations. Without, an unpolarised sky gets XX and YY.
  std::string feeds;
  std::filesystem::path aterms;  ///< A file of Jones screens that the sky is seen through.
  std::optional<std::vector<Burst>> bursts;
  std::uint64_t seed = 0;
  std::string format;  ///< "ms" or "uvfits"; by default the output's name decides.
  bool overwrite = false;
  std::optional<double> date_s;   ///< The field's transit is the first after this time.
  std::optional<double> rest_hz;  ///< Of the sky's line; by default that of neutral hydrogen.
  bool descending = false;
  GainErrors gain_errors;
};

struct SimulationPreset {
  std::string_view name;
  std::string_view description;
  std::string_view array;
  std::string_view sky;
  double ra_rad = 0;
  double dec_rad = 0;
  double duration_s = 0;
  int times = 0;
  double frequency_hz = 0;
  double bandwidth_hz = 0;
  int channels = 0;
  double noise_jy = 0;
  int image_size = 0;  ///< With image_scale_rad, an image that suits the unchanged preset.
  double image_scale_rad = 0;
  std::optional<Burst> burst;
};

std::span<const SimulationPreset> simulation_presets();
/// Throws a UsageError that lists the presets if none has this name, in any letter case.
const SimulationPreset& find_simulation_preset(std::string_view name);

struct SimulationSummary {
  Observation observation;
  std::size_t antennas = 0;
  std::size_t components = 0;
  double total_flux_jy = 0;
  int times = 0;
  int channels = 0;
  std::uint64_t flagged_rows = 0;  ///< With the phase centre below an antenna's horizon.
  std::uint64_t samples = 0;       ///< Of Stokes I, not flagged.
  double longest_baseline_m = 0;   ///< Projected on the uv plane.
  double image_noise_jy = 0;       ///< Expected in a naturally weighted image.
};

/// Writes a Measurement Set or a UVFITS file, whole or not at all. Throws UsageError, naming the
/// flag, for a bad option; InputError for a bad array or sky file; ResourceError for the disk.
SimulationSummary write_simulation(const std::filesystem::path& path,
                                   const SimulationOptions& options, const RunContext& context);

/// The samples that reading such a file would give, computed chunk by chunk with no file.
/// `context` is used during this call only.
std::unique_ptr<VisibilitySource> open_simulation(const SimulationOptions& options,
                                                  const RunContext& context);

}  // namespace uvsplat
