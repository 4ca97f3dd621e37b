#include <algorithm>
#include <optional>
#include <utility>

#include <casacore/tables/Tables/ColumnDesc.h>
#include <casacore/tables/Tables/TableDesc.h>
#include <casacore/tables/Tables/TableRecord.h>
#include <fmt/format.h>

#include "engine/core/host_memory.hpp"
#include "engine/core/text.hpp"
#include "engine/formats/datasets/dataset.hpp"
#include "engine/formats/input_file.hpp"
#include "engine/formats/ms/beamformer_tables.hpp"
#include "engine/formats/ms/cell_columns.hpp"
#include "engine/formats/ms/feed_types.hpp"
#include "engine/formats/ms/open_table.hpp"
#include "engine/formats/ms/predicted_channels.hpp"
#include "engine/formats/ms/storage.hpp"
#include "engine/formats/ms/subtables.hpp"
#include "engine/formats/ms/table_cells.hpp"
#include "engine/formats/ms/unfinished_mark.hpp"
#include "engine/samples/visibility_source.hpp"

namespace uvsplat {
namespace {

namespace fs = std::filesystem;
using casacore::Table;

/// Up to about 50 MB of row labels are read once as whole columns, which casacore does several
/// times as fast as ranges.
bool keeps_row_labels(std::uint64_t rows) {
  constexpr double label_bytes = 25;
  return rows <= 1 << 21 && label_bytes * static_cast<double>(rows) <= MemoryLimit::cache_bytes();
}

/// The storage manager that casacore complains of, or nothing.
std::string_view missing_manager(std::string_view complaint) {
  for (const std::string_view before : {"Data Manager class ", "Shared library "}) {
    const std::size_t start = complaint.find(before);
    if (start == std::string_view::npos) continue;
    complaint.remove_prefix(start + before.size());
    return complaint.substr(0, complaint.find(' '));
  }
  return {};
}

[[noreturn]] void reject_for(const fs::path& path, std::string_view complaint) {
  if (const std::string_view name = missing_manager(complaint); !name.empty()) {
    reject_input(path,
                 fmt::format("it needs the storage manager {}, which is not installed; install "
                             "its library, or rewrite the set with DP3 or CASA's split on a "
                             "machine that has it",
                             printable(name)));
  }
  if (complaint.find("must have same description") != complaint.npos) {
    reject_input(path,
                 "its parts do not all have the same columns; if only some have MODEL_DATA, "
                 "predict into each of the others");
  }
  throw DamagedInput(
      path, fmt::format("casacore cannot read it, so a file of it is missing, cut short or "
                        "damaged ({}); copy the set again",
                        printable(trimmed(complaint.substr(0, complaint.find('\n'))))));
}

/// Turns casacore's exceptions into InputError.
template <class Action>
auto guarded(const fs::path& path, Action&& action) {
  try {
    return action();
  } catch (const casacore::AipsError& error) {
    reject_for(path, error.what());
  } catch (const casacore::ArrayError& error) {
    reject_for(path, error.what());
  }
}

Table open_main_table(const fs::path& path) {
  Table main = open_table(path);
  if (main.tableDesc().isColumn("UVW") && main.tableDesc().isColumn("DATA_DESC_ID")) return main;
  const fs::path parent = fs::canonical(path).parent_path();
  std::error_code ignored;
  if (fs::exists(parent / "table.dat", ignored)) {
    reject_input(
        path, fmt::format("is a subtable; name the Measurement Set itself, {}", parent.string()));
  }
  reject_input(path,
               "is a casacore table with no visibilities, such as an image or a calibration table; "
               "name a Measurement Set");
}

class MsDataset final : public Dataset {
 public:
  explicit MsDataset(fs::path path)
      : path_(std::move(path)), main_(open_main_table(path_)), subtables_(path_, main_) {
    std::error_code ignored;
    if (main_.nrow() == 0 && !fs::exists(path_ / "table.lock", ignored)) {
      reject_input(path_, fmt::format("shows no rows; {}", explain_missing_rows(main_)));
    }
    tune_cache(main_, "ANTENNA1");
  }

  std::string format() const override { return "Measurement Set"; }
  std::uint64_t rows() const override { return main_.nrow(); }
  std::string telescope() const override {
    return guarded(path_, [&] { return subtables_.telescope(); });
  }
  std::vector<Station> stations() override {
    return guarded(path_, [&] { return subtables_.stations(); });
  }
  Field field(int id) const override {
    return guarded(path_, [&] { return subtables_.field(id); });
  }
  Setup setup(int id) const override {
    Setup setup = guarded(path_, [&] { return subtables_.setup(id); });
    relabel_mixed_correlations(setup.correlations);
    return setup;
  }
  std::vector<std::optional<RecordedPointing>> recorded_pointings(
      std::span<const double> times_s) override {
    return guarded(path_, [&] { return subtables_.recorded_pointings(times_s); });
  }
  std::shared_ptr<Beamformer> beamformer(int field, double first_s, double last_s) override {
    return read_beamformer(
        path_, main_, {telescope(), data_column_, subtables_.row_of_field(field), first_s, last_s});
  }

  std::vector<double> scan_starts_s() override {
    return guarded(path_, [&] {
      std::map<std::pair<int, int>, double> starts_s;  // By observation and scan.
      const casacore::TableDesc& columns = main_.tableDesc();
      const bool is_numbered =
          columns.isColumn("SCAN_NUMBER") && columns.isColumn("OBSERVATION_ID");
      for (std::uint64_t first = 0; is_numbered && first < rows(); first += rows_per_block) {
        const std::size_t count = std::min(rows_per_block, rows() - first);
        const auto observations = scalar_cells<int>(main_, "OBSERVATION_ID", first, count);
        const auto scans = scalar_cells<int>(main_, "SCAN_NUMBER", first, count);
        const auto times_s = scalar_cells<double>(main_, "TIME", first, count);
        for (std::size_t i = 0; i < count; ++i) {
          double& start_s =
              starts_s.try_emplace({observations[i], scans[i]}, INFINITY).first->second;
          start_s = std::min(start_s, times_s[i]);
        }
      }
      std::vector<double> all;
      all.reserve(starts_s.size());
      for (const auto& [scan, start_s] : starts_s) all.push_back(start_s);
      return all;
    });
  }

  /// The format has no place for the convention, so pyuvdata adds a keyword.
  bool sums_hands() const override {
    const casacore::TableRecord& keywords = main_.keywordSet();
    const int field = keywords.fieldNumber("pyuvdata_polconv");
    return field >= 0 && keywords.type(field) == casacore::TpString &&
           lower_case(trimmed(keywords.asString(field))) == "sum";
  }
  bool has_unlike_feeds() override {
    return guarded(path_, [&] { return feed_types().has_unlike_feeds(); });
  }
  std::vector<BaselineFeeds> read_feeds(std::span<const std::uint64_t> rows) override {
    return guarded(path_, [&] { return feed_types().read(rows); });
  }

  std::vector<std::string> data_columns() const override {
    std::vector<std::string> names;
    for (unsigned i = 0; i < main_.tableDesc().ncolumn(); ++i) {
      const casacore::ColumnDesc& column = main_.tableDesc().columnDesc(i);
      if (column.isArray() && column.dataType() == casacore::TpComplex) {
        names.push_back(printable(column.name()));
      }
    }
    return names;
  }

  void read_rows(std::uint64_t first, std::size_t count, RowBlock& block) override {
    if (!keeps_row_labels(rows())) return load_rows(first, count, block);
    if (!resident_) {
      RowBlock all;
      load_rows(0, rows(), all);
      resident_ = std::move(all);
    }
    const auto copy = [&](auto column) {
      const auto* start = ((*resident_).*column).data() + first;
      (block.*column).assign(start, start + count);
    };
    copy(&RowBlock::field);
    copy(&RowBlock::setup);
    copy(&RowBlock::antenna1);
    copy(&RowBlock::antenna2);
    copy(&RowBlock::time_s);
    copy(&RowBlock::flagged);
  }

  void choose_data_column(const std::string& name) override {
    data_column_ = find_data_column(name);
    guarded(path_, [&] {
      check_model_finished(path_, main_, data_column_);
      cell_columns_.emplace(path_, main_, data_column_);
    });
  }

  void choose_model_column(const std::string& name) override { model_column_ = name; }

  std::vector<std::string> notices(std::uint64_t row) const override {
    const bool spectrum = guarded(path_, [&] { return cell_columns_->has_weight_spectrum(row); });
    return {fmt::format("Reading the column {}, with weights from {}", data_column_,
                        spectrum ? "WEIGHT_SPECTRUM" : "WEIGHT")};
  }

  std::string warning() const override {
    return guarded(path_, [&] { return describe_unfinished_model(main_, model_column_); });
  }

  void read_cells(std::span<const std::uint64_t> rows, const CellRequest& request,
                  VisBlock& block) override {
    guarded(path_, [&] { cell_columns_->read(rows, request, block); });
  }
  void subtract_model(const CellRequest& request, VisBlock& block) override {
    guarded(path_, [&] { cell_columns_->subtract_model(model_column_, request, block); });
  }

  std::vector<ModelRegion> predicted_channels() const override {
    std::vector<ModelRegion> all;
    guarded(path_, [&] {
      for (const casacore::String& name : main_.getPartNames(true))
        std::ranges::copy(read_predicted_channels(open_table(name.c_str()), model_column_),
                          std::back_inserter(all));
    });
    return all;
  }

 private:
  const FeedTypes& feed_types() {
    if (!feed_types_) feed_types_.emplace(main_);
    return *feed_types_;
  }

  void load_rows(std::uint64_t first, std::size_t count, RowBlock& block) const {
    block.resize(count);
    guarded(path_, [&] {
      read_scalars(main_, "FIELD_ID", first, count, block.field.data());
      read_scalars(main_, "DATA_DESC_ID", first, count, block.setup.data());
      read_scalars(main_, "ANTENNA1", first, count, block.antenna1.data());
      read_scalars(main_, "ANTENNA2", first, count, block.antenna2.data());
      read_scalars(main_, "TIME", first, count, block.time_s.data());
      read_scalars(main_, "FLAG_ROW", first, count, reinterpret_cast<bool*>(block.flagged.data()));
      subtables_.check_ids(block);
      subtables_.number_beams(first, block);
    });
  }

  /// Passing over such a column would image uncalibrated data without a word.
  void reject_double_precision(const std::string& name) const {
    const casacore::TableDesc& columns = main_.tableDesc();
    if (!columns.isColumn(name) || columns.columnDesc(name).dataType() != casacore::TpDComplex)
      return;
    reject_input(path_,
                 fmt::format("its column {} is double complex, where the format has single; copy "
                             "it to a complex column, or choose another with --data-column",
                             printable(name)));
  }

  std::string find_data_column(const std::string& wanted) const {
    const std::vector<std::string> names = data_columns();
    reject_double_precision(wanted.empty() ? "CORRECTED_DATA" : wanted);
    if (names.empty()) {
      reject_double_precision("DATA");
      reject_input(
          path_,
          main_.tableDesc().isColumn("FLOAT_DATA")
              ? "has only FLOAT_DATA, which is single-dish data; name a set from an interferometer"
              : "has no column of complex visibilities; name a set with a DATA column");
    }
    const auto has = [&](const std::string& name) { return std::ranges::count(names, name) > 0; };
    const std::string name = !wanted.empty()         ? wanted
                             : has("CORRECTED_DATA") ? "CORRECTED_DATA"
                                                     : "DATA";
    const auto found = has(name) ? std::ranges::find(names, name)
                                 : std::ranges::find(names, lower_case(name), lower_case);
    if (found != names.end()) return *found;
    reject_input(path_, fmt::format("has no data column {}; choose --data-column from {}",
                                    printable(name), fmt::join(names, ", ")));
  }

  fs::path path_;
  Table main_;
  Subtables subtables_;
  std::optional<RowBlock> resident_;
  std::string data_column_;
  std::string model_column_ = Selection().model_column;
  std::optional<CellColumns> cell_columns_;
  std::optional<FeedTypes> feed_types_;
};

}  // namespace

std::unique_ptr<Dataset> open_measurement_set(const fs::path& path) {
  return guarded(path, [&] { return std::make_unique<MsDataset>(path); });
}

}  // namespace uvsplat
