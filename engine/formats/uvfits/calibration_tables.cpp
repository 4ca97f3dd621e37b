#include "engine/formats/uvfits/calibration_tables.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "engine/formats/uvfits/table_columns.hpp"

namespace uvsplat {
namespace {

constexpr std::int64_t rows_per_read = 256;

/// A column of solutions, and what it holds when they change nothing.
struct Neutral {
  const char* column;
  double value;
  double tolerance;
};

constexpr auto neutral_values = std::to_array<Neutral>({{"REAL", 1, 1e-6},
                                                        {"IMAG", 0, 1e-6},
                                                        {"DELAY", 0, 1e-18},
                                                        {"RATE", 0, 1e-20},
                                                        {"MBDELAY", 0, 1e-18},
                                                        {"DISP", 0, 1e-18}});

/// Solutions that failed are blank, or zero with no weight, and are no calibration.
bool changes_data(const FitsReader& file, int feed, std::int64_t first, std::int64_t rows) {
  const auto read = [&](const char* stem) {
    // AIPS writes "REAL1" in SN tables, and "REAL 1" in the others.
    const NumberColumn spaced(file, fmt::format("{} {}", stem, feed), first, rows);
    return spaced.width() > 0 ? spaced
                              : NumberColumn(file, fmt::format("{}{}", stem, feed), first, rows);
  };
  const NumberColumn weights = read("WEIGHT");
  const NumberColumn reals = read("REAL");
  const NumberColumn imaginaries = read("IMAG");
  for (const Neutral& neutral : neutral_values) {
    const NumberColumn values = read(neutral.column);
    for (std::int64_t row = 0; row < rows; ++row) {
      for (std::size_t i = 0; i < values.width(); ++i) {
        const bool failed = weights.at(row, i * weights.width() / values.width(), 1) <= 0 &&
                            reals.at(row, i) == 0 && imaginaries.at(row, i) == 0;
        if (!failed && std::abs(values.at(row, i) - neutral.value) > neutral.tolerance) return true;
      }
    }
  }
  return false;
}

bool holds_calibration(const FitsReader& file) {
  const std::int64_t rows = file.rows();
  for (std::int64_t first = 0; first < rows; first += rows_per_read) {
    const std::int64_t count = std::min(rows_per_read, rows - first);
    if (changes_data(file, 1, first, count) || changes_data(file, 2, first, count)) return true;
  }
  return false;
}

}  // namespace

std::vector<CalibrationTable> find_unapplied_calibration(FitsReader& file) {
  std::vector<CalibrationTable> found;
  for (const std::string kind : {"SN", "CL", "BP"}) {
    for (const auto [version, hdu] : find_tables(file, "AIPS " + kind)) {
      file.move_to(hdu);
      const bool applied = file.text("APPLIED") == "T" || file.number("APPLIED") > 0;
      if (!applied && holds_calibration(file))
        found.push_back({fmt::format("{} {}", kind, version), hdu});
    }
  }
  return found;
}

}  // namespace uvsplat
