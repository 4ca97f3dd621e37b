#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "engine/formats/voltages/coding.hpp"

namespace uvsplat {

inline constexpr std::size_t vdif_header_bytes = 32;

/// What every frame of a file shares.
struct VdifShape {
  bool legacy = false;  ///< A header of 16 bytes.
  std::uint32_t frame_bytes = 0;
  std::uint32_t channels = 1;
  int bits = 2;
  bool complex = false;

  std::size_t header_bytes() const { return legacy ? vdif_header_bytes / 2 : vdif_header_bytes; }
  std::size_t payload_bytes() const { return frame_bytes - header_bytes(); }
  /// Of all the channels at one time.
  std::uint64_t sample_bits() const { return std::uint64_t{channels} * bits * (complex ? 2 : 1); }
  std::int64_t samples() const {
    return static_cast<std::int64_t>(8 * payload_bytes() / sample_bits());
  }
  bool operator==(const VdifShape&) const = default;
};

struct VdifHeader {
  VdifShape shape;
  bool invalid = false;
  int epoch = 0;              ///< In half years from 2000.
  std::uint32_t seconds = 0;  ///< From the epoch.
  std::uint32_t frame = 0;    ///< Within the second.
  int station = 0;
  int thread = 0;
  double band_hz = 0;  ///< The width of one channel, from extended data of version 1 or 3; or 0.
  bool lower_sideband = false;  ///< From extended data of version 3.

  /// Modified Julian Date in seconds, UTC.
  std::int64_t second_s() const;
};

/// Nothing if the bytes are too few, or describe a frame that holds no whole number of samples.
std::optional<VdifHeader> parse_vdif_header(std::span<const std::byte> bytes);

/// With no extended data.
void append_vdif_header(const VdifHeader& header, std::vector<std::byte>& bytes);

}  // namespace uvsplat
