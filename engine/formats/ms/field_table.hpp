#pragma once

#include <map>

#include <casacore/tables/Tables/Table.h>

#include "engine/formats/datasets/field.hpp"
#include "engine/formats/ms/ephemeris.hpp"
#include "engine/formats/ms/field_numbers.hpp"

namespace uvsplat {

struct DirectionCell;

/// Where a Measurement Set's fields are. casacore's exceptions pass through.
class FieldTable {
 public:
  FieldTable(const casacore::Table& main, const casacore::Table& fields, bool phased_array);

  /// Of the FIELD table; the row may not exist.
  int row_of(int id) const;
  /// A field whose place the set does not determine has a problem, and no direction.
  Field field(int id) const;
  const FieldNumbers& numbers() const { return numbers_; }

 private:
  struct Motion;

  std::optional<Motion> motion_of(int row, const DirectionCell& centre) const;
  Motion polynomial_motion(int row, const DirectionCell& centre) const;
  std::optional<DirectionCell> pointing_cell(int row, const DirectionCell& centre,
                                             bool are_offsets) const;
  void locate(int id, Field& field) const;
  void move_to_beam(const FieldUse& use, Field& field) const;
  bool was_corrected(int row) const;

  casacore::Table fields_;
  std::string baseline_frame_;
  bool phased_array_;
  FieldNumbers numbers_;
  mutable std::map<int, Ephemeris> ephemerides_;
};

}  // namespace uvsplat
