#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/core/host_image.hpp"
#include "engine/core/polygon.hpp"
#include "engine/core/run_context.hpp"
#include "engine/gpu/device.hpp"
#include "engine/samples/visibility_source.hpp"

namespace uvsplat {

struct SearchOptions {
  int size = 1024;
  std::optional<double> scale_rad;  ///< By default from the longest baseline.
  double min_dm = 0;
  double max_dm = 500;
  double sigma = 8;
  int max_width = 8;             ///< In integrations.
  std::string gridder = "auto";  ///< Or "cpu" or "raster".
  gpu::DeviceOptions device;
  int threads = 0;
  std::string prefix;  ///< Of a trigger's files; empty to save none.
  std::string command_line;
};

/// Values on a rectangle, row by row from the bottom.
struct Chart2d {
  int columns = 0;
  int rows = 0;
  Bounds bounds;
  std::vector<float> values;
};

/// Against offsets east and north, in the unit that angle_unit_for() gives its edge.
Chart2d chart_of(const HostImage& cut_out);

struct Candidate {
  double time_s = 0;  ///< Its middle's arrival in the highest channel, from the first integration.
  double mjd = 0;
  double dm = 0;
  double width_s = 0;
  double snr = 0;
  double l = 0;
  double m = 0;
  SkyDirection direction;

  HostImage cut_out;
  // In units of the noise, against milliseconds from time_s.
  Chart2d spectrum;  ///< Dedispersed, against MHz.
  Chart2d profile;   ///< One row: the sum over the band.
  Chart2d dm_time;
};

struct SearchPlan {
  int size = 0;
  double scale_rad = 0;
  std::vector<double> dms;
  int max_width = 0;
  double step_s = 0;
  std::vector<double> frequency_hz;
  int ring_integrations = 0;
  double ring_bytes = 0;
  std::string gridder;
  std::string device;
};

struct SearchReport {
  SearchPlan plan;
  std::uint64_t integrations = 0;  ///< Searched so far, with those that are missing.
  std::uint64_t missing_integrations = 0;
  std::uint64_t images = 0;
  std::uint64_t samples = 0;
  std::uint64_t in_rejected_channels = 0;
  std::uint64_t in_rejected_baselines = 0;
  int candidates = 0;
  int narrow_band_events = 0;
  double seconds = 0;
  double imaging_seconds = 0;  ///< Dedispersing, gridding, transforming and scanning.

  double stream_s() const { return static_cast<double>(integrations) * plan.step_s; }
  double real_time_factor() const { return stream_s() / seconds; }
};

/// One integration, as it has just been searched.
struct SearchedStep {
  double time_s = 0;
  std::vector<float> channel_power;  ///< In units of the noise's; empty if it is missing.
  std::vector<float> snr;  ///< For each DM, of the tracks whose sweep has its middle here.
};

/// Hears of a search as it goes, on the thread that runs it.
class SearchListener {
 public:
  virtual ~SearchListener() = default;
  virtual void found(const Candidate& candidate) = 0;
  virtual void searched(const SearchedStep& /*step*/, const SearchReport& /*so_far*/) {}
};

/// Throws UsageError.
void check_search_options(const SearchOptions& options);

/// Reads the source once, in order of time. If it fails or a stop is requested, the listener still
/// gets every candidate that was seen, before the error is thrown.
SearchReport run_search(VisibilitySource& source, const SearchOptions& options,
                        SearchListener& listener, const RunContext& context);

}  // namespace uvsplat
