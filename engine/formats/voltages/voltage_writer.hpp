#pragma once

#include <fstream>

#include "engine/formats/output_file.hpp"
#include "engine/formats/voltages/recording.hpp"
#include "engine/formats/voltages/vdif_header.hpp"

namespace uvsplat {

/// The codes of each signal, one to a byte: [(antenna × pols + pol) × bands + band].
using SignalCodes = std::vector<std::vector<std::uint8_t>>;

/// Writes a recording that starts on a whole second, whole or not at all.
class VoltageWriter {
 public:
  /// Throws UsageError if the header's format cannot hold it. VDIF is lengthened to whole frames.
  VoltageWriter(const std::filesystem::path& path, RecordingHeader header);

  const RecordingHeader& header() const { return header_; }
  double fraction_written() const;
  bool full() const { return written_ == header_.samples; }
  /// Takes what it can from the front of the codes.
  void write(SignalCodes& codes);
  void commit();

 private:
  void pack(const SignalCodes& codes, std::span<const int> signals, std::int64_t first,
            std::int64_t count);
  void pack_frames(const SignalCodes& codes, std::int64_t count);

  RecordingHeader header_;
  std::optional<VdifShape> vdif_;
  OutputFile output_;
  std::ofstream stream_;
  std::vector<std::byte> bytes_;
  std::int64_t written_ = 0;
};

}  // namespace uvsplat
