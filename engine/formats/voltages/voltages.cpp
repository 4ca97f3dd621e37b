#include "engine/formats/voltages/voltages.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/voltages/dada_header.hpp"

namespace uvsplat {
namespace {

Recording open_recording(const std::filesystem::path& path, const VoltageOptions& options,
                         const RunContext& context) {
  std::string format = lower_case(options.format);
  if (!format.empty() && format != "vdif" && format != "dada" && format != "mwa") {
    throw UsageError(fmt::format("--input-format '{}' is unknown; choose vdif, dada or mwa",
                                 printable(options.format)));
  }
  InputFile file(path);
  if (format.empty()) {
    const std::string extension = lower_case(path.extension().string());
    if (extension == ".dat") format = "mwa";
    if (extension == ".dada" || looks_like_dada(leading_bytes(path, default_dada_header_bytes)))
      format = "dada";
  }
  if (format == "dada") return open_dada(std::move(file), options);
  if (format == "mwa") return open_mwa(std::move(file), options);
  return open_vdif(std::move(file), options, context);
}

bool same_bands(const RecordingHeader& a, const RecordingHeader& b) {
  return a.coding.complex == b.coding.complex && a.shape.pols == b.shape.pols &&
         a.shape.bands == b.shape.bands && a.frequency_hz == b.frequency_hz &&
         std::abs(a.bandwidth_hz) == std::abs(b.bandwidth_hz);
}

}  // namespace

SignalShape shape_of(const InputFile& file, std::int64_t signals, SignalShape defaults,
                     const VoltageOptions& options) {
  SignalShape shape = std::move(defaults);
  shape.pols = options.pols.value_or(shape.pols);
  shape.bands = options.bands.value_or(shape.bands);
  if (!options.order.empty()) shape.order = lower_case(options.order);
  if (shape.pols != 1 && shape.pols != 2) throw UsageError("--pols must be 1 or 2");
  if (shape.bands < 1) throw UsageError("--bands must be at least 1");
  if (!is_signal_order(shape.order))
    throw UsageError("--order must hold each of the letters a, p and f once, such as apf");
  if (signals > max_signals) {
    reject_input(file.path(), fmt::format("it has {} signals, and at most {} can be read; split it",
                                          signals, max_signals));
  }
  const std::int64_t each = std::int64_t{shape.pols} * shape.bands;
  if (signals % each != 0) {
    throw UsageError(fmt::format(
        "{} has {} signals, which make no whole antennas of {} polarisations and {} bands; set "
        "--pols and --bands",
        file.path().string(), signals, shape.pols, shape.bands));
  }
  shape.antennas = static_cast<int>(signals / each);
  return shape;
}

void set_band(RecordingHeader& header, const InputFile& file, const VoltageOptions& options,
              std::optional<double> frequency_hz, std::optional<double> bandwidth_hz) {
  if (options.frequency_hz) frequency_hz = options.frequency_hz;
  if (options.bandwidth_hz) bandwidth_hz = options.bandwidth_hz;
  if (!frequency_hz || !bandwidth_hz) {
    throw UsageError(fmt::format("{} does not say what band it holds; give {}{}{}",
                                 file.path().string(),
                                 frequency_hz ? "" : "its middle, such as --frequency 1.4GHz",
                                 frequency_hz || bandwidth_hz ? "" : ", and ",
                                 bandwidth_hz ? "" : "its width, such as --bandwidth 16MHz"));
  }
  const double width_hz = std::abs(*bandwidth_hz);
  if (width_hz < header.shape.bands || *frequency_hz < width_hz / 2 || *frequency_hz > 1e13) {
    throw UsageError(fmt::format(
        "{} cannot hold a band of {} about {}; give the right --frequency and --bandwidth",
        file.path().string(), format_frequency(width_hz), format_frequency(*frequency_hz)));
  }
  header.frequency_hz = *frequency_hz;
  header.bandwidth_hz = *bandwidth_hz;
}

Voltages::Voltages(const std::vector<std::filesystem::path>& paths, const VoltageOptions& options,
                   const RunContext& context) {
  if (paths.empty()) throw UsageError("no input was given; name a VDIF, DADA or MWA file");
  for (const std::filesystem::path& path : paths) {
    const RecordingHeader& own =
        files_.emplace_back(open_recording(path, options, context)).header();
    if (files_.size() == 1) {
      header_ = own;
      header_.frames = {};
    }
    if (!same_bands(own, header_)) {
      reject_input(path, fmt::format("its bands or polarisations are not those of {}; correlate "
                                     "each band on its own",
                                     paths.front().string()));
    }
    for (int antenna = 0; antenna < own.shape.antennas; ++antenna)
      places_.push_back({files_.size() - 1, antenna});
    if (own.start.since(header_.start) < 0) header_.start = own.start;
    header_.coding.bits = std::max(header_.coding.bits, own.coding.bits);
    header_.frames.good += own.frames.good;
    header_.frames.invalid += own.frames.invalid;
    header_.frames.missing += own.frames.missing;
    if (own.cut_short) {
      context.warning(
          fmt::format("{} is cut short; its finished integrations are kept", path.string()));
    }
  }
  header_.shape.antennas = static_cast<int>(places_.size());
  align();
}

void Voltages::align() {
  std::int64_t earliest_end = std::numeric_limits<std::int64_t>::max();
  std::int64_t latest_end = 0;
  for (const Recording& file : files_) {
    const double start = file.header().start.since(header_.start) * header_.sample_rate_hz();
    starts_.push_back(std::llround(std::min(start, 0x1p60)));
    earliest_end = std::min(earliest_end, starts_.back() + file.header().samples);
    latest_end = std::max(latest_end, starts_.back() + file.header().samples);
  }
  const auto latest = std::ranges::max_element(starts_);
  if (*latest >= earliest_end) {
    reject_input(files_[latest - starts_.begin()].path(),
                 "it starts after another file ends; several files are several antennas at one "
                 "time, so correlate later ones on their own");
  }
  header_.samples = latest_end;
}

double Voltages::zero_hz(int band) const {
  return header_.frequency_hz +
         (band - header_.shape.bands / 2.0 + (header_.coding.complex ? 0.5 : 0)) *
             header_.band_hz();
}

void Voltages::load(std::span<const std::int64_t> firsts, std::int64_t count) {
  for (std::size_t i = 0; i < files_.size(); ++i) {
    const SignalShape& shape = files_[i].header().shape;
    const auto [min, max] = std::ranges::minmax(firsts.first(shape.antennas * shape.pols));
    files_[i].load(min - starts_[i], max + count - starts_[i]);
    firsts = firsts.subspan(shape.antennas * shape.pols);
  }
}

int Voltages::signal_of(int input, int band) const {
  const auto [file, antenna] = places_[input / header_.shape.pols];
  const RecordingHeader& own = files_[file].header();
  const SignalShape& shape = own.shape;
  return shape.signal(antenna, input % shape.pols,
                      own.bandwidth_hz < 0 ? shape.bands - 1 - band : band);
}

bool Voltages::holds(int input, int band, std::int64_t first, std::int64_t count) const {
  const std::size_t file = places_[input / header_.shape.pols].file;
  return files_[file].holds(signal_of(input, band), first - starts_[file], count);
}

void Voltages::decode(int input, int band, std::int64_t first, std::span<Complex> samples) const {
  const std::size_t file = places_[input / header_.shape.pols].file;
  const int signal = signal_of(input, band);
  files_[file].decode(signal, first - starts_[file], samples);
  if (!files_[file].is_lower_sideband(signal)) return;
  // Either of these turns a spectrum end for end.
  if (header_.coding.complex) {
    for (Complex& sample : samples) sample = std::conj(sample);
  } else {
    for (std::size_t i = first % 2 == 0 ? 1 : 0; i < samples.size(); i += 2) samples[i] *= -1;
  }
}

}  // namespace uvsplat
