#pragma once

#include <complex>
#include <map>
#include <optional>
#include <tuple>

#include <casacore/tables/Tables/Table.h>

#include "engine/formats/datasets/dataset.hpp"
#include "engine/formats/ms/beam_offsets.hpp"

namespace uvsplat {

/// What the main table's rows say of a field.
struct FieldUse {
  int row = 0;  ///< Of FIELD.
  double start_time_s = 0;
  int feed = 0;
  /// Nothing if FEED lacks the feed, or if the rows have several offsets.
  std::optional<std::complex<double>> beam_offset_rad = 0.0;
  bool shares_row = false;  ///< With other beams of a phased array.
};

/// Numbers the fields. ASKAP phases each beam to its own centre but leaves FIELD at the dishes'
/// axis, so there each beam is a field: the first of a row of FIELD keeps its number, and the
/// others follow the table's last. The main table is read only when an answer needs it.
class FieldNumbers {
 public:
  FieldNumbers(const casacore::Table& main, int field_rows, bool phased_array);

  bool has_beam_offsets() const { return !offsets().empty(); }
  FieldUse use_of(int id) const;
  /// The block starts at row `first`.
  void number_beams(std::uint64_t first, RowBlock& block) const;

 private:
  using Beam = std::tuple<int, double, double>;  ///< A row of FIELD, and an offset.
  struct Survey {
    std::map<int, FieldUse> uses;
    std::map<Beam, int> ids;
  };

  const BeamOffsets& offsets() const;
  const Survey& survey() const;
  std::map<Beam, FieldUse> find_beams() const;
  Beam beam_of(int row, int feed, double time_s) const;

  casacore::Table main_;
  int field_rows_;
  bool phased_array_;
  mutable std::optional<BeamOffsets> offsets_;
  mutable std::optional<Survey> survey_;
};

}  // namespace uvsplat
