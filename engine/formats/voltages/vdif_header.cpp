#include "engine/formats/voltages/vdif_header.hpp"

#include <array>
#include <bit>

#include "engine/formats/voltages/utc.hpp"

namespace uvsplat {
namespace {

struct Field {
  int word;
  int first_bit;
  int bits;
};

constexpr Field seconds{0, 0, 30};
constexpr Field legacy{0, 30, 1};
constexpr Field invalid{0, 31, 1};
constexpr Field frame{1, 0, 24};
constexpr Field epoch{1, 24, 6};
constexpr Field length_in_eights{2, 0, 24};
constexpr Field log2_channels{2, 24, 5};
constexpr Field station{3, 0, 16};
constexpr Field thread{3, 16, 10};
constexpr Field bits_less_1{3, 26, 5};
constexpr Field complex{3, 31, 1};
constexpr Field band{4, 0, 23};
constexpr Field band_in_mhz{4, 23, 1};
constexpr Field extended_version{4, 24, 8};
constexpr Field upper_sideband{7, 16, 1};  ///< In version 3 only.

}  // namespace

std::int64_t VdifHeader::second_s() const {
  return utc_after(start_of_day_s(2000 + epoch / 2, 1 + epoch % 2 * 6, 1), seconds);
}

std::optional<VdifHeader> parse_vdif_header(std::span<const std::byte> bytes) {
  if (bytes.size() < vdif_header_bytes / 2) return {};
  const auto get = [&](Field field) {
    std::uint32_t word = 0;
    for (int i = 0; i < 4; ++i)
      word |= std::to_integer<std::uint32_t>(bytes[4 * field.word + i]) << 8 * i;
    return word >> field.first_bit & ((1U << field.bits) - 1);
  };
  VdifHeader header{.shape = {.legacy = get(legacy) != 0,
                              .frame_bytes = 8 * get(length_in_eights),
                              .channels = 1U << get(log2_channels),
                              .bits = static_cast<int>(get(bits_less_1)) + 1,
                              .complex = get(complex) != 0},
                    .invalid = get(invalid) != 0,
                    .epoch = static_cast<int>(get(epoch)),
                    .seconds = get(seconds),
                    .frame = get(frame),
                    .station = static_cast<int>(get(station)),
                    .thread = static_cast<int>(get(thread))};
  const VdifShape& shape = header.shape;
  if (bytes.size() < shape.header_bytes() || shape.frame_bytes <= shape.header_bytes() ||
      8 * shape.payload_bytes() % shape.sample_bits() != 0)
    return {};
  if (!shape.legacy && (get(extended_version) == 1 || get(extended_version) == 3))
    header.band_hz = get(band) * (get(band_in_mhz) != 0 ? 1e6 : 1e3);
  if (!shape.legacy && get(extended_version) == 3) header.lower_sideband = get(upper_sideband) == 0;
  return header;
}

void append_vdif_header(const VdifHeader& header, std::vector<std::byte>& bytes) {
  std::array<std::uint32_t, vdif_header_bytes / 4> words{};
  const auto set = [&](Field field, std::uint32_t value) {
    words[field.word] |= value << field.first_bit;
  };
  set(seconds, header.seconds);
  set(legacy, header.shape.legacy);
  set(invalid, header.invalid);
  set(frame, header.frame);
  set(epoch, header.epoch);
  set(length_in_eights, header.shape.frame_bytes / 8);
  set(log2_channels, std::countr_zero(header.shape.channels));
  set(station, header.station);
  set(thread, header.thread);
  set(bits_less_1, header.shape.bits - 1);
  set(complex, header.shape.complex);
  for (std::size_t i = 0; i < header.shape.header_bytes(); ++i)
    bytes.push_back(static_cast<std::byte>(words[i / 4] >> 8 * (i % 4)));
}

}  // namespace uvsplat
