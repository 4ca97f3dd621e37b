#pragma once

#include "engine/core/run_context.hpp"
#include "engine/formats/voltages/recording.hpp"

namespace uvsplat {

/// What a file's headers do not say, or say wrongly.
struct VoltageOptions {
  std::string format;  ///< "vdif", "dada" or "mwa"; by default the file tells.
  std::optional<double> frequency_hz;
  std::optional<double> bandwidth_hz;
  std::optional<Instant> start;
  std::optional<int> pols;
  std::optional<int> bands;
  std::string order;
  bool twos_complement = false;  ///< For VDIF from recorders that break its rule.
  int antennas_per_file = 0;     ///< 0 where there is no antenna file to tell.
};

// These throw InputError for the file, and UsageError where an option must make up for it.

Recording open_vdif(InputFile file, const VoltageOptions& options, const RunContext& context);
Recording open_dada(InputFile file, const VoltageOptions& options);
Recording open_mwa(InputFile file, const VoltageOptions& options);

/// Deals a file's signals to antennas, with the options taking the place of the `defaults`.
SignalShape shape_of(const InputFile& file, std::int64_t signals, SignalShape defaults,
                     const VoltageOptions& options);
/// Sets the frequency and the bandwidth from the options or else the file, and checks them.
void set_band(RecordingHeader& header, const InputFile& file, const VoltageOptions& options,
              std::optional<double> frequency_hz, std::optional<double> bandwidth_hz);

}  // namespace uvsplat
