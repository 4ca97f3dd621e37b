#include "engine/formats/voltages/voltage_writer.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/formats/voltages/dada_header.hpp"

namespace uvsplat {
namespace {

/// The longest frames that fit a network's packets, and of which a second has a whole number.
VdifShape choose_frames(const RecordingHeader& header) {
  constexpr std::uint64_t default_payload_bits = 8 * 8000;
  VdifShape shape{.channels = static_cast<std::uint32_t>(header.shape.bands),
                  .bits = header.coding.bits,
                  .complex = header.coding.complex};
  if (!std::has_single_bit(shape.channels))
    throw UsageError("in VDIF --channels must be a power of two; change it, or write NAME.dada");
  const double rate_hz = header.sample_rate_hz();
  for (std::uint64_t samples =
           std::max<std::uint64_t>(default_payload_bits / shape.sample_bits(), 1);
       samples > 0; --samples) {
    const double frames = rate_hz / static_cast<double>(samples);
    if (samples * shape.sample_bits() % 64 != 0 || frames > 0x1p24 ||
        std::abs(frames - std::round(frames)) > 1e-12 * frames)
      continue;
    shape.frame_bytes = vdif_header_bytes + samples * shape.sample_bits() / 8;
    return shape;
  }
  throw UsageError(
      "VDIF needs a whole number of frames in a second; choose a rounder --bandwidth, such as "
      "4MHz");
}

}  // namespace

VoltageWriter::VoltageWriter(const std::filesystem::path& path, RecordingHeader header)
    : header_(std::move(header)), output_(path) {
  if (header_.format == "VDIF") {
    vdif_ = choose_frames(header_);
    const std::int64_t each = vdif_->samples();
    header_.samples = (header_.samples + each - 1) / each * each;
  }
  stream_.open(output_.temporary_path(), std::ios::binary);
  if (header_.format == "DADA") stream_ << format_dada_header(header_);
}

double VoltageWriter::fraction_written() const {
  return static_cast<double>(written_) / static_cast<double>(header_.samples);
}

void VoltageWriter::pack(const SignalCodes& codes, std::span<const int> signals, std::int64_t first,
                         std::int64_t count) {
  const int parts = header_.coding.parts();
  const int bits = header_.coding.bits;
  std::size_t bit = 8 * bytes_.size();
  bytes_.resize(bytes_.size() + count * signals.size() * parts * bits / 8);
  for (std::int64_t time = first; time < first + count; ++time) {
    for (const int signal : signals) {
      for (int part = 0; part < parts; ++part, bit += bits)
        bytes_[bit / 8] |= std::byte{codes[signal][time * parts + part]} << bit % 8;
    }
  }
}

/// Each antenna is a station, each polarisation a thread, and each band a channel.
void VoltageWriter::pack_frames(const SignalCodes& codes, std::int64_t count) {
  const std::int64_t each = vdif_->samples();
  const std::int64_t per_second = std::llround(header_.sample_rate_hz()) / each;
  const SignalShape& shape = header_.shape;
  std::vector<int> signals(shape.bands);
  for (std::int64_t first = 0; first < count; first += each) {
    const std::int64_t frame = (written_ + first) / each;
    const std::int64_t second =
        header_.start.whole_s - start_of_day_s(2000, 1, 1) + frame / per_second;
    for (int input = 0; input < shape.antennas * shape.pols; ++input) {
      append_vdif_header({.shape = *vdif_,
                          .seconds = static_cast<std::uint32_t>(second),
                          .frame = static_cast<std::uint32_t>(frame % per_second),
                          .station = input / shape.pols,
                          .thread = input % shape.pols},
                         bytes_);
      std::iota(signals.begin(), signals.end(), input * shape.bands);
      pack(codes, signals, first, each);
    }
  }
}

void VoltageWriter::write(SignalCodes& codes) {
  const int parts = header_.coding.parts();
  std::int64_t count = header_.samples - written_;
  for (const auto& signal : codes) count = std::min(count, std::ssize(signal) / parts);
  bytes_.clear();
  if (vdif_) {
    count -= count % vdif_->samples();
    pack_frames(codes, count);
  } else {
    const SignalShape& shape = header_.shape;
    std::vector<int> signals(codes.size());
    for (int i = 0; i < std::ssize(signals); ++i) {
      const int input = i / shape.bands;
      signals[shape.signal(input / shape.pols, input % shape.pols, i % shape.bands)] = i;
    }
    pack(codes, signals, 0, count);
  }
  stream_.write(reinterpret_cast<const char*>(bytes_.data()), std::ssize(bytes_));
  if (!stream_.flush()) {
    throw ResourceError(
        fmt::format("cannot write {}: the disk may be full; free some space or write elsewhere",
                    output_.target().string()));
  }
  for (auto& signal : codes) signal.erase(signal.begin(), signal.begin() + count * parts);
  written_ += count;
}

void VoltageWriter::commit() {
  stream_.close();
  output_.commit();
}

}  // namespace uvsplat
