#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "engine/core/error.hpp"
#include "engine/formats/datasets/open_source.hpp"
#include "tests/support/expect_error.hpp"

// Visibilities in memory, which fixtures write out, and a plain statement of what a reader owes.

namespace uvsplat::test {

inline constexpr double first_time_s = 60000 * 86400.0;

struct RecordedSetup {
  std::vector<double> frequency_hz;
  std::vector<std::string> correlations;
};

struct RecordedRow {
  int field = 0;
  int setup = 0;
  int antenna1 = 0;
  int antenna2 = 1;
  double time_s = first_time_s;
  Uvw uvw_m;
  bool flagged = false;
  std::vector<Complex> value;  ///< [channel × correlations + correlation]
  std::vector<float> weight;
  std::vector<bool> flag;
};

struct Recording {
  std::vector<RecordedSetup> setups;
  std::vector<RecordedRow> rows;
};

/// Every baseline, autocorrelations too, in every setup at each time; a tenth of the cells flagged.
/// Values and weights are small whole numbers, which every BITPIX holds exactly.
Recording record(std::vector<RecordedSetup> setups, int times = 3, int antennas = 4,
                 unsigned seed = 1);

struct Sample {
  double time_s = 0;
  int antenna1 = 0;
  int antenna2 = 0;
  double frequency_hz = 0;
  Uvw uvw_m;
  Complex value;
  float weight = 0;
};

struct Reading {
  std::vector<Sample> samples;
  SampleCounts counts;
};

using Keep = std::function<bool(const RecordedRow& row, double frequency_hz)>;

Reading expected_reading(const Recording& recording, const Keep& keep = {});
/// Reads to the end, and checks what SampleChunk promises.
Reading read_all(VisibilitySource& source);
Reading read_all(const std::filesystem::path& path, const Selection& selection = {});
/// In any order.
void expect_same(Reading actual, Reading expected, double uvw_tolerance_m = 1e-3);

Observation observation_of(const std::filesystem::path& path, const Selection& selection = {});
/// Notices and warnings, a line each.
std::string notices_of(const std::filesystem::path& path, const Selection& selection = {});

template <class Expected = InputError>
std::string open_error(const std::filesystem::path& path, const Selection& selection = {}) {
  return message_of<Expected>([&] { open_source({path}, selection, RunContext()); });
}

}  // namespace uvsplat::test
