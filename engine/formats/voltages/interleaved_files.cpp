// DADA and the MWA's files: all the signals at one time, then all at the next, with no gaps.

#include <charconv>
#include <cmath>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/voltages/dada_header.hpp"
#include "engine/formats/voltages/formats.hpp"

namespace uvsplat {
namespace {

constexpr double mwa_coarse_hz = 1.28e6;
constexpr int mwa_bands = 128;
constexpr int mwa_antennas = 128;

std::size_t row_bytes(const RecordingHeader& header) {
  return header.shape.signals() * header.coding.sample_bits() / 8;
}

Instant start_of(const InputFile& file, const VoltageOptions& options,
                 const std::optional<Instant>& recorded) {
  if (options.start) return *options.start;
  if (recorded) return *recorded;
  throw UsageError(
      fmt::format("{} does not say when it starts; give --start, such as 2022-01-17T06:17:50",
                  file.path().string()));
}

Recording interleaved(InputFile file, RecordingHeader header, std::uint64_t first_offset) {
  const std::size_t bytes = row_bytes(header);
  header.samples = static_cast<std::int64_t>((file.size() - first_offset) / bytes);
  header.cut_short = header.cut_short || (file.size() - first_offset) % bytes != 0;
  if (header.samples == 0) {
    reject_input(file.path(), fmt::format("it holds less than one sample of each of its {} "
                                          "signals; copy it again",
                                          header.shape.signals()));
  }
  return {std::move(file), std::move(header), {.frame_bytes = bytes, .first_offset = first_offset}};
}

struct MwaName {
  std::optional<Instant> start;
  std::optional<double> frequency_hz;
};

/// The observatory names its files OBSERVATION_GPSTIME_chCHANNEL.dat.
MwaName read_mwa_name(const std::string& stem) {
  const std::size_t channel_at = stem.rfind("_ch");
  const std::size_t time_at = stem.find('_');
  if (channel_at == stem.npos || time_at == channel_at) return {};
  std::uint32_t gps_s = 0;
  std::uint8_t channel = 0;
  std::from_chars(stem.data() + time_at + 1, stem.data() + channel_at, gps_s);
  std::from_chars(stem.data() + channel_at + 3, stem.data() + stem.size(), channel);
  if (gps_s < 1'000'000'000 || channel == 0) return {};
  // Fine channel 64 is centred on the coarse channel, so the band's middle is half of one lower.
  return {Instant{utc_of_gps(gps_s)}, (channel - 0.5 / mwa_bands) * mwa_coarse_hz};
}

}  // namespace

Recording open_dada(InputFile file, const VoltageOptions& options) {
  std::string bytes(std::min<std::uint64_t>(file.size(), max_dada_header_bytes), '\0');
  file.read(0, std::as_writable_bytes(std::span(bytes)));
  const DadaHeader dada = parse_dada_header(bytes, file.path().string());
  RecordingHeader header{.format = "DADA",
                         .coding = dada.coding,
                         .shape = shape_of(file, dada.shape.signals(), dada.shape, options),
                         .pointing = dada.pointing,
                         // Some recorders count the header in FILE_SIZE, and some do not.
                         .cut_short = file.size() < dada.file_bytes};
  set_band(header, file, options, dada.frequency_hz, dada.bandwidth_hz);
  const double rate_hz = header.sample_rate_hz();
  if (!options.bandwidth_hz && dada.sample_s && std::abs(*dada.sample_s * rate_hz - 1) > 1e-3) {
    reject_input(file.path(),
                 fmt::format("TSAMP is {:g} us, but BW, NCHAN and NDIM make it {:g} us; mend the "
                             "header, or give the --bandwidth that was sampled",
                             *dada.sample_s * 1e6, 1e6 / rate_hz));
  }
  header.start = start_of(file, options, dada.start);
  const std::uint64_t earlier_samples = options.start ? 0 : dada.offset_bytes / row_bytes(header);
  header.start.later_s += static_cast<double>(earlier_samples) / rate_hz;
  if (header.start.later_s > 1e8)
    reject_input(file.path(), "OBS_OFFSET puts it years after its start; mend it, or give --start");
  return interleaved(std::move(file), std::move(header), dada.header_bytes);
}

Recording open_mwa(InputFile file, const VoltageOptions& options) {
  const MwaName name = read_mwa_name(file.path().stem().string());
  const SignalShape defaults{
      .antennas = options.antennas_per_file > 0 ? options.antennas_per_file : mwa_antennas,
      .pols = options.pols.value_or(2),
      .bands = options.bands.value_or(mwa_bands)};
  RecordingHeader header{.format = "MWA",
                         .coding = {.bits = 4},
                         .shape = shape_of(file, defaults.signals(), defaults, options),
                         .start = start_of(file, options, name.start)};
  set_band(header, file, options, name.frequency_hz, mwa_coarse_hz / mwa_bands * defaults.bands);
  return interleaved(std::move(file), std::move(header), 0);
}

}  // namespace uvsplat
