#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/core/observation.hpp"
#include "engine/formats/input_file.hpp"
#include "engine/formats/voltages/coding.hpp"
#include "engine/formats/voltages/utc.hpp"

namespace uvsplat {

inline constexpr int max_signals = 1 << 22;

/// A signal is one band of one polarisation of one antenna.
struct SignalShape {
  int antennas = 1;
  int pols = 2;
  int bands = 1;
  /// How a file numbers its signals: by antenna, polarisation and frequency, the slowest first.
  std::string order = "fap";

  int length_of(char axis) const { return axis == 'a' ? antennas : axis == 'p' ? pols : bands; }
  std::int64_t signals() const { return std::int64_t{antennas} * pols * bands; }
  int signal(int antenna, int pol, int band) const;
};

bool is_signal_order(std::string_view order);

/// Each part is empty where the file does not say.
struct Pointing {
  std::string telescope;
  std::string source;
  std::optional<SkyDirection> direction;
};

struct FrameCounts {
  std::uint64_t good = 0;
  std::uint64_t invalid = 0;  ///< Marked so, damaged, or repeated.
  std::uint64_t missing = 0;
};

struct RecordingHeader {
  std::string format;
  SampleCoding coding;
  SignalShape shape;
  double frequency_hz = 0;  ///< The middle of all the bands, which lie side by side.
  double bandwidth_hz = 0;  ///< Of them all; negative for a lower sideband.
  Instant start;
  std::int64_t samples = 0;  ///< Of each signal.
  Pointing pointing;
  FrameCounts frames;
  bool cut_short = false;

  double band_hz() const { return std::abs(bandwidth_hz) / shape.bands; }
  double sample_rate_hz() const { return band_hz() * (coding.complex ? 1 : 2); }
};

/// Where a file's samples lie. A thread is a run of frames, with some signals side by side.
struct FrameTable {
  std::int64_t frame_samples = 1;
  std::size_t frame_bytes = 0;
  /// The offset of each thread's every frame, or 0 for one that is not there. If empty, there is
  /// one thread, whose frames follow each other from `first_offset`.
  std::vector<std::vector<std::uint64_t>> offsets;
  std::uint64_t first_offset = 0;
  /// For each thread, whether it is a lower sideband; empty where the bandwidth's sign serves all.
  std::vector<bool> lower_sidebands;
};

/// One file of voltages, of which a window is in memory.
class Recording {
 public:
  Recording(InputFile file, RecordingHeader header, FrameTable table);

  const RecordingHeader& header() const { return header_; }
  const std::filesystem::path& path() const { return file_.path(); }
  bool is_lower_sideband(int signal) const;
  /// Moves the window over these samples, which may reach past either end.
  void load(std::int64_t first, std::int64_t end);
  /// Whether all these samples were recorded.
  bool holds(int signal, std::int64_t first, std::int64_t count) const;
  /// For samples that it holds, within the window. Any thread may call it.
  void decode(int signal, std::int64_t first, std::span<Complex> samples) const;

 private:
  InputFile file_;
  RecordingHeader header_;
  FrameTable table_;
  Decoder decoder_;
  int thread_signals_;
  std::size_t pitch_;  ///< From one frame of the window to the next.
  std::int64_t first_frame_ = 0;
  std::int64_t frames_ = 0;
  BulkVector<std::byte> window_;
};

}  // namespace uvsplat
