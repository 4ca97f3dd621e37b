#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include <casacore/tables/Tables/Table.h>

#include "engine/formats/datasets/dataset.hpp"
#include "engine/formats/ms/field_table.hpp"

namespace uvsplat {

/// The subtables of a Measurement Set that imaging needs. casacore's exceptions pass through.
class Subtables {
 public:
  Subtables(std::filesystem::path path, const casacore::Table& main);

  std::string telescope() const;
  std::vector<Station> stations() const;
  Field field(int id) const;
  int row_of_field(int id) const { return field_table_.row_of(id); }
  Setup setup(int id) const;
  /// Throws InputError if an id of the block is not a row of its table.
  void check_ids(const RowBlock& block) const;
  /// Gives each beam of a phased array a field number of its own. The block starts at row `first`.
  void number_beams(std::uint64_t first, RowBlock& block) const;
  std::vector<std::optional<RecordedPointing>> recorded_pointings(
      std::span<const double> times_s) const;

 private:
  void check_id(int id, const casacore::Table& table) const;
  std::map<int, double> rest_frequencies_hz(int field_row) const;

  std::filesystem::path path_;
  casacore::Table main_;
  casacore::Table antennas_;
  casacore::Table fields_;
  casacore::Table descriptions_;
  casacore::Table windows_;
  casacore::Table polarisations_;
  casacore::Table observations_;  ///< May be null.
  FieldTable field_table_;
};

/// The likely cause and the cure, when a table shows too few rows.
std::string_view explain_missing_rows(const casacore::Table& table);

}  // namespace uvsplat
