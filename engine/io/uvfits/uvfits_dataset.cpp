#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include <fmt/core.h>

#include "engine/core/calendar.hpp"
#include "engine/core/text.hpp"
#include "engine/io/dataset.hpp"
#include "engine/io/fits_frames.hpp"
#include "engine/io/uvfits/aips_tables.hpp"
#include "engine/io/uvfits/group_decoder.hpp"

namespace uvsplat {
namespace {

constexpr double modified_julian_origin = 2400000.5;
constexpr std::size_t most_read_bytes = std::size_t{1} << 19;
constexpr double most_setups = 1 << 24;
/// Reading past this much that is not wanted is cheaper than another system call.
constexpr std::size_t most_gap_bytes = 8192;

/// Anything that is no small number becomes zero.
int whole_part(double number) {
  // The margin covers scaling errors, and stays below a subarray's 0.01.
  return std::abs(number) < 1e9 ? static_cast<int>(number + 0.005) : 0;
}

class UvfitsDataset final : public Dataset {
 public:
  UvfitsDataset(const std::filesystem::path& path, bool salvage)
      : file_(path, salvage),
        layout_(read_group_layout(file_)),
        telescope_(printable(file_.text("TELESCOP").value_or(file_.text("INSTRUME").value_or("")))),
        spectral_frame_(read_spectral_frame(file_)),
        tunings_(read_tunings(file_, layout_)),
        sources_(read_sources(file_, layout_)),
        has_antenna_table_(file_.move_to("AIPS AN")),
        unapplied_tables_(find_unapplied_tables(file_)) {
    check_limit(file_, static_cast<double>(sources_.size() * tunings_.size()), most_setups,
                "pairs of a source and an FQ entry");
    // Before the terms are added, so that the day's digits do not crowd out its fraction.
    if (layout_.date.present()) layout_.date.zero -= modified_julian_origin;
    for (std::size_t i = 0; i < tunings_.size(); ++i) tuning_rows_.emplace(tunings_[i].id, i);
    for (std::size_t i = 0; i < sources_.size(); ++i) source_rows_.emplace(sources_[i].id, i);
    first_source_id_ = std::min(1, source_rows_.begin()->first);
    if (layout_.rows_lost) drop_last_integration();
  }

  std::string format() const override { return "UVFITS"; }
  std::string telescope() const override { return telescope_; }
  std::vector<std::string> antenna_names() override { return read_antenna_names(file_); }
  std::vector<Station> stations() override { return read_stations(file_); }
  std::vector<std::string> data_columns() const override { return {}; }
  std::uint64_t rows() const override { return layout_.groups; }

  Field field(int id) const override {
    return sources_[source_rows_.at(id + first_source_id_)].field;
  }

  /// There is a setup for each pair of source and tuning, as each source has its own offsets.
  Setup setup(int id) const override {
    const Source& source = sources_[id / tunings_.size()];
    const Tuning& tuning = tunings_[id % tunings_.size()];
    Setup setup{.correlations = layout_.correlations(), .spectral_frame = spectral_frame_};
    const GroupAxis& axis = layout_.frequency;
    for (int window = 0; window < layout_.window.length; ++window) {
      const double reference_hz = axis.reference_value + tuning.offset_hz[window];
      const double step_hz = tuning.step_hz[window];
      for (int i = 0; i < axis.length; ++i) {
        setup.channels.push_back({window, reference_hz + axis.pixels_from_reference(i) * step_hz,
                                  source.offset_hz[window], std::abs(step_hz)});
      }
    }
    return setup;
  }

  void read_rows(std::uint64_t first, std::size_t count, RowBlock& block) override {
    block.resize(count);
    for_each_group(
        count, layout_.parameters * layout_.element_bytes(),
        [&](std::size_t i) { return first + i; },
        [&](std::size_t i, const std::byte* group) { decode_row(group, i, block); });
  }

  void choose_data_column(const std::string& name) override {
    if (name.empty() || lower_case(name) == "data") return;
    reject_input(
        file_.path(),
        fmt::format("is UVFITS, which has no column {}; leave out --data-column", printable(name)));
  }

  std::vector<std::string> notices(std::uint64_t /*row*/) const override {
    std::vector<std::string> notices;
    if (layout_.complex.length == 2) notices.emplace_back("The data have no weights, so each is 1");
    if (!has_antenna_table_) {
      notices.push_back(file_.path().string() + " has no antenna table; check that it is complete");
    }
    if (!unapplied_tables_.empty()) {
      notices.push_back(
          fmt::format("{} has AIPS tables that are not applied ({}); if the data still need them, "
                      "export it again after AIPS's SPLIT",
                      file_.path().string(), unapplied_tables_));
    }
    return notices;
  }

  std::string warning() const override {
    if (!file_.cut_short()) return {};
    return fmt::format("the file is cut short, and its first {} rows are used", layout_.groups);
  }

  void read_cells(std::span<const std::uint64_t> rows, const CellRequest& request,
                  Cells& cells) override {
    if (request.subtract_model) {
      reject_input(file_.path(), "is UVFITS, which has no MODEL_DATA; leave out --subtract-model");
    }
    cells.resize(rows.size(), request.channels.size(), request.correlations().size());
    cells.first_correlation = request.correlations().begin;
    const std::vector<std::size_t> indices = element_indices(layout_, request);
    for_each_group(
        rows.size(), layout_.group_bytes(), [&](std::size_t i) { return rows[i]; },
        [&](std::size_t i, const std::byte* group) {
          decode_cells(layout_, indices, group, i, cells);
        });
  }

 private:
  void drop_last_integration() {
    const auto time_of = [&](std::uint64_t row) {
      buffer_.resize(layout_.parameters * layout_.element_bytes());
      file_.bytes().read(layout_.data_offset + row * layout_.group_bytes(), buffer_);
      return decode_parameter(layout_, layout_.date, buffer_.data());
    };
    if (layout_.groups == 0) return;
    const double last = time_of(layout_.groups - 1);
    while (layout_.groups > 0 && time_of(layout_.groups - 1) == last) --layout_.groups;
  }

  /// Calls visit(i, the first `bytes` of group row_of(i)), reading near neighbours together.
  template <class RowOf, class Visitor>
  void for_each_group(std::size_t count, std::size_t bytes, RowOf&& row_of, Visitor&& visit) {
    const std::size_t group_bytes = layout_.group_bytes();
    const auto distance = [&](std::size_t from, std::size_t to) {
      return (row_of(to) - row_of(from)) * group_bytes;
    };
    for (std::size_t first = 0, last = 0; first < count; first = ++last) {
      while (last + 1 < count && distance(last, last + 1) <= bytes + most_gap_bytes &&
             distance(first, last + 1) < most_read_bytes) {
        ++last;
      }
      buffer_.resize(distance(first, last) + bytes);
      file_.bytes().read(layout_.data_offset + row_of(first) * group_bytes, buffer_);
      for (std::size_t i = first; i <= last; ++i) visit(i, &buffer_[distance(first, i)]);
    }
  }

  void decode_row(const std::byte* group, std::size_t i, RowBlock& block) const {
    const auto whole = [&](const GroupParameter& parameter) {
      return whole_part(decode_parameter(layout_, parameter, group));
    };
    std::pair<int, int> antennas;
    if (layout_.antenna1.present() && layout_.antenna2.present()) {
      antennas = {whole(layout_.antenna1), whole(layout_.antenna2)};
    } else if (const int code = whole(layout_.baseline); code >= 65536) {
      antennas = {(code - 65536) / 2048, (code - 65536) % 2048};
    } else {
      antennas = {code / 256, code % 256};
    }
    block.antenna1[i] = antennas.first - 1;
    block.antenna2[i] = antennas.second - 1;
    block.time_s[i] = decode_parameter(layout_, layout_.date, group) * day_s;
    block.flagged[i] = 0;

    const int source =
        layout_.source.present() ? find_row(source_rows_, whole(layout_.source), "SU") : 0;
    const int tuning =
        layout_.tuning.present() ? find_row(tuning_rows_, whole(layout_.tuning), "FQ") : 0;
    block.field[i] = sources_[source].id - first_source_id_;
    block.setup[i] = source * static_cast<int>(tunings_.size()) + tuning;
  }

  int find_row(const std::map<int, int>& rows, int id, std::string_view table) const {
    if (const auto found = rows.find(id); found != rows.end()) return found->second;
    // Writers that have nothing to choose from often leave the parameter at zero.
    if (id == 0 && rows.size() == 1) return 0;
    reject_input(file_.path(), fmt::format("its data refer to entry {} of the {} table, which is "
                                           "not there; copy or export the file again",
                                           id, table));
  }

  FitsReader file_;
  GroupLayout layout_;
  std::string telescope_;
  std::string spectral_frame_;
  std::vector<Tuning> tunings_;
  std::vector<Source> sources_;
  bool has_antenna_table_;
  std::string unapplied_tables_;
  std::map<int, int> tuning_rows_;
  std::map<int, int> source_rows_;
  int first_source_id_ = 1;  ///< Fields count from 0, as they do after conversion to a set.
  BulkVector<std::byte> buffer_;
};

}  // namespace

std::unique_ptr<Dataset> open_uvfits(const std::filesystem::path& path, bool salvage) {
  return std::make_unique<UvfitsDataset>(path, salvage);
}

}  // namespace uvsplat
