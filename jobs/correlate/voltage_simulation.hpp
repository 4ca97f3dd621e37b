#pragma once

#include "jobs/correlate/sky_voltages.hpp"

namespace uvsplat {

/// What simulating voltages takes, beside the SimulationOptions.
struct VoltageSimulationOptions {
  std::optional<int> bits;
  bool real = false;
  double sefd_jy = 100;
  Pulse pulse;

  bool operator==(const VoltageSimulationOptions&) const = default;
};

struct VoltageSimulationSummary {
  RecordingHeader header;
  double image_noise_jy = 0;  ///< With natural weights, and before the loss to quantising.
  /// The antennas, the gains, and last a configuration file for `uvsplat correlate`.
  std::vector<std::filesystem::path> side_files;
};

/// "VDIF", "DADA" or "MWA", by --format or else by the name; empty for any other output.
std::string voltage_format(const std::filesystem::path& path, const SimulationOptions& options);

/// Throws as write_simulation does.
VoltageSimulationSummary simulate_voltages(const std::filesystem::path& path,
                                           const SimulationOptions& observing,
                                           const VoltageSimulationOptions& options,
                                           const RunContext& context);

}  // namespace uvsplat
