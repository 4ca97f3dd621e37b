#pragma once

#include <filesystem>

#include "engine/formats/voltages/formats.hpp"

namespace uvsplat {

/// Files of the same bands and times, each with further antennas. An input is one polarisation of
/// one antenna. Bands and their samples come as an upper sideband, whichever was recorded.
class Voltages {
 public:
  Voltages(const std::vector<std::filesystem::path>& paths, const VoltageOptions& options,
           const RunContext& context);

  /// Of all the files together.
  const RecordingHeader& header() const { return header_; }
  int inputs() const { return header_.shape.antennas * header_.shape.pols; }
  /// The sky frequency that a band's samples hold at zero.
  double zero_hz(int band) const;

  /// Brings `count` samples of each input into memory, from its own first.
  void load(std::span<const std::int64_t> firsts, std::int64_t count);
  bool holds(int input, int band, std::int64_t first, std::int64_t count) const;
  /// For samples that it holds, and has loaded. Any thread may call it.
  void decode(int input, int band, std::int64_t first, std::span<Complex> samples) const;

 private:
  struct Place {
    std::size_t file;
    int antenna;
  };
  void align();
  int signal_of(int input, int band) const;

  std::vector<Recording> files_;
  std::vector<std::int64_t> starts_;  ///< Of each file, in samples.
  std::vector<Place> places_;         ///< Of each antenna.
  RecordingHeader header_;
};

}  // namespace uvsplat
