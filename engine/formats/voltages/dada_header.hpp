#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "engine/formats/voltages/recording.hpp"

namespace uvsplat {

inline constexpr std::size_t default_dada_header_bytes = 4096;
inline constexpr std::size_t max_dada_header_bytes = 1 << 20;

struct DadaHeader {
  std::size_t header_bytes = default_dada_header_bytes;
  std::uint64_t file_bytes = 0;    ///< What the recorder meant to write; 0 if not given.
  std::uint64_t offset_bytes = 0;  ///< Samples that earlier files hold, from `start` on.
  SampleCoding coding;
  SignalShape shape;
  std::optional<double> frequency_hz;
  std::optional<double> bandwidth_hz;  ///< Negative for a lower sideband.
  std::optional<double> sample_s;
  std::optional<Instant> start;
  Pointing pointing;
};

bool looks_like_dada(std::string_view bytes);

/// Reads the first bytes of a file; `origin` names it in messages. Throws InputError.
DadaHeader parse_dada_header(std::string_view bytes, const std::string& origin);

/// Of a whole recording of bytes, whose direction must be set. It is padded to its size.
std::string format_dada_header(const RecordingHeader& header);

}  // namespace uvsplat
