#pragma once

#include <algorithm>
#include <filesystem>
#include <functional>
#include <optional>

#include "engine/core/observation.hpp"
#include "engine/samples/samples.hpp"
#include "engine/sky/simulator/array.hpp"

namespace uvsplat {

/// Channels of equal width, side by side.
struct Band {
  double centre_hz = 0;
  double width_hz = 0;
  int channels = 0;

  double step_hz() const { return width_hz / channels; }
  double frequency_hz(int channel) const {
    return centre_hz + (channel - (channels - 1) / 2.0) * step_hz();
  }
  std::vector<double> frequencies_hz() const {
    std::vector<double> all(channels);
    for (int channel = 0; channel < channels; ++channel) all[channel] = frequency_hz(channel);
    return all;
  }
};

/// What a new file of visibilities holds: one field and one band, at evenly spaced times.
struct TrackLayout {
  std::string origin;  ///< The command that makes it.
  Array array;
  std::string field;
  SkyDirection centre;
  Band band;
  double middle_time_s = 0;  ///< Modified Julian Date in seconds.
  double interval_s = 0;
  int times = 0;
  std::uint64_t rows = 0;
  bool circular_feeds = false;
  int correlations = 2;     ///< Such as XX; or XX and YY; or XX, XY, YX and YY.
  bool descending = false;  ///< The file has the band's channels from the highest down.
  double rest_hz = 0;       ///< 0 for none.

  /// Of the channels in the file's order.
  std::vector<double> stored_frequencies_hz() const {
    std::vector<double> all = band.frequencies_hz();
    if (descending) std::ranges::reverse(all);
    return all;
  }
  double stored_step_hz() const { return descending ? -band.step_hz() : band.step_hz(); }
  double since_middle_s(int step) const { return (step - (times - 1) / 2.0) * interval_s; }
  double time_s(int step) const { return middle_time_s + since_middle_s(step); }
};

struct TrackRows {
  std::vector<Uvw> uvw_m;  ///< Antenna 1's position minus antenna 2's.
  std::vector<double> time_s;
  std::vector<std::int32_t> antenna1;
  std::vector<std::int32_t> antenna2;
  std::vector<bool> flagged;
  BulkVector<Complex> value;  ///< [(row × channels + channel) × correlations + correlation]
  BulkVector<float> weight;   ///< Likewise. A weight of zero flags its value.

  std::size_t size() const { return uvw_m.size(); }
};

/// Gives all of a layout's rows in order, then nothing.
using RowSupplier = std::function<std::optional<TrackRows>()>;

/// A new Measurement Set or UVFITS file.
class TrackFile {
 public:
  /// `format` is "ms" or "uvfits", or empty for the name to decide. Throws UsageError, also if the
  /// path is taken.
  TrackFile(std::filesystem::path path, const std::string& format, bool overwrite);

  /// The output appears whole or not at all, even if the supplier throws. `less` says how to ask
  /// for fewer samples, should they not fit the disk.
  void write(const TrackLayout& layout, const RowSupplier& next_rows, std::string_view less) const;

 private:
  std::filesystem::path path_;
  bool measurement_set_;
};

/// Throws a UsageError if the path is taken, and may not be replaced.
void check_replacement(const std::filesystem::path& path, bool overwrite);
/// Throws a ResourceError, which offers `less` as a cure.
void check_disk_space(const std::filesystem::path& path, double bytes, std::string_view less);

void write_uvfits(const std::filesystem::path& path, const TrackLayout& layout,
                  const RowSupplier& next_rows);

/// Only in builds with UVSPLAT_MEASUREMENT_SETS.
void write_measurement_set(const std::filesystem::path& path, const TrackLayout& layout,
                           const RowSupplier& next_rows);

}  // namespace uvsplat
