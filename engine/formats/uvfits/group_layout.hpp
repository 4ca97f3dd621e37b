#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/formats/fits/fits_file.hpp"

namespace uvsplat {

struct GroupAxis {
  int length = 1;
  std::size_t stride = 0;  ///< In elements.
  double reference_value = 0;
  double reference_pixel = 1;
  double step = 1;

  /// `index` counts from 0.
  double pixels_from_reference(int index) const { return index + 1 - reference_pixel; }
  double value_at(int index) const { return reference_value + pixels_from_reference(index) * step; }
};

/// Numbers of one type, side by side in a row.
struct RowNumbers {
  std::size_t offset = 0;  ///< In bytes.
  int bitpix = 0;
  std::size_t count = 1;
  double scale = 1;
};

/// A random parameter: the sum of all of its name. It has no terms when the file lacks it.
struct GroupParameter {
  std::vector<RowNumbers> terms;
  double zero = 0;

  bool present() const { return !terms.empty(); }
};

/// The rows of a table hold what random groups do.
enum class FitsForm : std::uint8_t { random_groups, aips_table, fits_idi };

/// Where the rows of a table after the first begin.
struct Continuation {
  std::uint64_t first_row = 0;
  std::uint64_t data_offset = 0;
};

/// Where everything is in the random groups of a UVFITS file, or in the rows of its tables.
struct GroupLayout {
  FitsForm form = FitsForm::random_groups;
  int header_hdu = 0;  ///< The one that describes the observation.
  int bitpix = 0;
  std::uint64_t groups = 0;
  bool rows_lost = false;  ///< A salvaged file had more.
  std::uint64_t data_offset = 0;
  std::size_t parameters = 0;
  std::size_t elements = 0;  ///< Of a group's array.
  double scale = 1;
  double zero = 0;
  std::optional<double> blank;  ///< The integer that stands for NaN.

  GroupAxis complex, stokes, frequency, window;
  std::optional<double> ra_deg, dec_deg;
  GroupParameter date;  ///< It gives a Modified Julian Date.
  GroupParameter u, v, w, baseline, antenna1, antenna2, subarray, source, tuning;
  bool ncp_baselines = false;  ///< So says the suffix of their names.

  // Of tables, which have no `parameters` before their arrays.
  std::size_t table_row_bytes = 0;
  std::size_t array_offset = 0;
  std::vector<Continuation> continuations;
  GroupParameter interval;
  std::optional<RowNumbers> weights;      ///< Apart from the values.
  std::optional<RowNumbers> value_scale;  ///< Of AIPS's compressed form.

  bool is_idi() const { return form == FitsForm::fits_idi; }
  std::size_t element_bytes() const { return std::abs(bitpix) / 8; }
  std::size_t group_bytes() const {
    return table_row_bytes > 0 ? table_row_bytes : (parameters + elements) * element_bytes();
  }
  /// So many of a group's first bytes hold all its parameters.
  std::size_t parameter_bytes() const;
  std::uint64_t offset_of(std::uint64_t row) const;
  /// Of a visibility's real part among a group's numbers. The channels count through all IFs.
  std::size_t index_of(int channel, int correlation) const {
    return parameters + channel / frequency.length * window.stride +
           channel % frequency.length * frequency.stride + correlation * stokes.stride;
  }
  std::vector<std::string> correlations() const;
};

/// Refuses a file that has more than `limit` of some `things`.
void check_limit(const FitsReader& file, double count, double limit, std::string_view things);

/// Reads the headers of any FitsForm, and names the other kinds of FITS file for what they are.
GroupLayout read_group_layout(FitsReader& file);

}  // namespace uvsplat
