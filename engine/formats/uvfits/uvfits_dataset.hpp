#pragma once

#include <map>
#include <optional>

#include "engine/formats/datasets/dataset.hpp"
#include "engine/formats/uvfits/aips_tables.hpp"
#include "engine/formats/uvfits/baseline_geometry.hpp"
#include "engine/formats/uvfits/calibration_tables.hpp"
#include "engine/formats/uvfits/flag_table.hpp"
#include "engine/formats/uvfits/idi_conventions.hpp"

namespace uvsplat {

/// UVFITS with random groups or in AIPS's table form, and FITS-IDI.
class UvfitsDataset final : public Dataset {
 public:
  UvfitsDataset(const std::filesystem::path& path, bool salvage);

  std::string format() const override;
  std::string telescope() const override { return telescope_; }
  std::vector<Station> stations() override { return subarrays_.stations(); }
  std::vector<std::string> data_columns() const override { return {}; }
  std::uint64_t rows() const override { return layout_.groups; }
  Field field(int id) const override;
  /// There is one for each source, tuning and subarray, as each has its own frequencies.
  Setup setup(int id) const override;
  std::string unapplied_calibration() const override;
  bool sums_hands() const override { return sums_hands_; }
  bool has_unlike_feeds() override { return subarrays_.has_unlike_feeds(); }
  std::vector<BaselineFeeds> read_feeds(std::span<const std::uint64_t> rows) override;
  void read_rows(std::uint64_t first, std::size_t count, RowBlock& block) override;
  void choose_data_column(const std::string& name) override;
  std::vector<std::string> notices(std::uint64_t row) const override;
  std::string warning() const override;
  void read_cells(std::span<const std::uint64_t> rows, const CellRequest& request,
                  VisBlock& block) override;
  void subtract_model(const CellRequest& request, VisBlock& block) override;

  // For copies of the file.
  FitsReader& file() { return file_; }
  const GroupLayout& layout() const { return layout_; }
  const std::vector<CalibrationTable>& calibration_tables() const { return calibration_tables_; }
  /// Those of read_cells().
  std::vector<Uvw> read_baselines_m(std::span<const std::uint64_t> rows);

 private:
  /// Reads the first `bytes` of the groups row_of(0) to row_of(count − 1), near neighbours
  /// together. It calls visit(i, some groups from row_of(i) on).
  template <class RowOf, class Visitor>
  void for_each_run(std::size_t count, std::size_t bytes, RowOf&& row_of, Visitor&& visit);
  /// They hold until the next call.
  std::span<const GroupLabels> labels_of(Groups groups);
  double time_s_of(std::uint64_t row);
  void drop_last_integration();
  void survey_baselines();
  void find_baselines_m(Groups groups, std::span<Uvw> baselines);
  /// These two give places in sources_ and tunings_.
  int source_of(const GroupLabels& labels) const;
  int tuning_of(const GroupLabels& labels) const;
  int find_row(const std::map<int, int>& rows, int id, std::string_view table) const;

  FitsReader file_;
  GroupLayout layout_;
  std::string telescope_;
  std::string spectral_frame_;
  bool sums_hands_;
  std::vector<Tuning> tunings_;
  std::vector<Source> sources_;
  Subarrays subarrays_;
  BaselineGeometry geometry_;
  std::vector<CalibrationTable> calibration_tables_;
  bool is_multi_source_;
  std::size_t parameter_bytes_;
  std::optional<IdiConventions> idi_;
  std::string piece_;               ///< Such as "2 of 3", if AIPS split the rows among files.
  std::optional<FlagTable> flags_;  ///< Read with the first cells.
  std::map<int, int> tuning_rows_;
  std::map<int, int> source_rows_;
  int first_source_id_ = 1;  ///< Fields count from 0, as they do after conversion to a set.
  BulkVector<std::byte> buffer_;
  std::vector<GroupLabels> labels_;
};

}  // namespace uvsplat
