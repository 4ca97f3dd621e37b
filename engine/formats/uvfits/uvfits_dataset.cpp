#include "engine/formats/uvfits/uvfits_dataset.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>

#include "engine/core/text.hpp"
#include "engine/formats/fits/fits_frames.hpp"

namespace uvsplat {
namespace {

constexpr std::size_t max_read_bytes = std::size_t{1} << 19;
constexpr double max_setups = 1 << 24;
/// Reading past this much that is not wanted is cheaper than another system call.
constexpr std::size_t max_gap_bytes = 8192;

std::string list_names(const std::vector<CalibrationTable>& tables) {
  std::vector<std::string> names(tables.size());
  std::ranges::transform(tables, names.begin(), &CalibrationTable::name);
  return fmt::format("{}", fmt::join(names, ", "));
}

}  // namespace

UvfitsDataset::UvfitsDataset(const std::filesystem::path& path, bool salvage)
    : file_(path, salvage),
      layout_(read_group_layout(file_)),
      telescope_(printable(file_.text("TELESCOP").value_or(file_.text("INSTRUME").value_or("")))),
      spectral_frame_(read_spectral_frame(file_)),
      sums_hands_(lower_case(file_.text("POLCONV").value_or("")) == "sum"),
      tunings_(read_tunings(file_, layout_)),
      sources_(read_sources(file_, layout_)),
      subarrays_(file_, layout_),
      geometry_(layout_, subarrays_),
      calibration_tables_(find_unapplied_calibration(file_)),
      is_multi_source_(layout_.source.present() && file_.move_to("AIPS SU")),
      parameter_bytes_(layout_.parameter_bytes()) {
  check_limit(file_,
              static_cast<double>(sources_.size() * tunings_.size()) * subarrays_.all().size(),
              max_setups, "combinations of a source, an FQ entry and a subarray");
  for (std::size_t i = 0; i < tunings_.size(); ++i) tuning_rows_.emplace(tunings_[i].id, i);
  for (std::size_t i = 0; i < sources_.size(); ++i) source_rows_.emplace(sources_[i].id, i);
  first_source_id_ = std::min(1, source_rows_.begin()->first);
  file_.move_to(layout_.header_hdu);
  if (const auto pieces = file_.number("NPIECE"); pieces > 1)
    piece_ = fmt::format("{:g} of {:g}", file_.number("IPIECE").value_or(1), *pieces);
  if (layout_.is_idi()) idi_.emplace(file_, layout_);
  if (layout_.rows_lost) drop_last_integration();
  if (!geometry_.is_plain()) survey_baselines();
}

template <class RowOf, class Visitor>
void UvfitsDataset::for_each_run(std::size_t count, std::size_t bytes, RowOf&& row_of,
                                 Visitor&& visit) {
  const auto distance = [&](std::size_t from, std::size_t to) {
    return layout_.offset_of(row_of(to)) - layout_.offset_of(row_of(from));
  };
  std::array<const std::byte*, max_run_groups> groups{};
  for (std::size_t first = 0, last = 0; first < count; first = ++last) {
    while (last + 1 < count && distance(last, last + 1) <= bytes + max_gap_bytes &&
           distance(first, last + 1) < max_read_bytes) {
      ++last;
    }
    buffer_.resize(distance(first, last) + bytes);
    file_.bytes().read(layout_.offset_of(row_of(first)), buffer_);
    for (std::size_t start = first; start <= last; start += groups.size()) {
      const std::size_t length = std::min(groups.size(), last + 1 - start);
      for (std::size_t i = 0; i < length; ++i) groups[i] = &buffer_[distance(first, start + i)];
      visit(start, Groups(groups.data(), length));
    }
  }
}

std::span<const GroupLabels> UvfitsDataset::labels_of(Groups groups) {
  labels_.resize(groups.size());
  decode_labels(layout_, groups, labels_);
  return labels_;
}

std::string UvfitsDataset::format() const {
  if (layout_.is_idi()) return "FITS-IDI";
  return layout_.form == FitsForm::aips_table ? "UVFITS in table form" : "UVFITS";
}

Field UvfitsDataset::field(int id) const {
  return sources_[source_rows_.at(id + first_source_id_)].field;
}

Setup UvfitsDataset::setup(int id) const {
  const std::size_t subarrays = subarrays_.all().size();
  const Subarray& subarray = subarrays_.all()[id % subarrays];
  const Tuning& tuning = tunings_[id / subarrays % tunings_.size()];
  const Source& source = sources_[id / subarrays / tunings_.size()];
  Setup setup{.correlations = layout_.correlations(), .spectral_frame = spectral_frame_};
  const GroupAxis& axis = layout_.frequency;
  for (int window = 0; window < layout_.window.length; ++window) {
    const double reference_hz = subarray.reference_hz + tuning.offset_hz[window];
    const double step_hz = tuning.step_hz[window];
    for (int i = 0; i < axis.length; ++i) {
      setup.channels.push_back({window, reference_hz + axis.pixels_from_reference(i) * step_hz,
                                source.offset_hz[window], std::abs(step_hz)});
    }
  }
  return setup;
}

/// AIPS leaves the data of a multi-source file raw, but calibrates those of a single source.
std::string UvfitsDataset::unapplied_calibration() const {
  return is_multi_source_ ? list_names(calibration_tables_) : "";
}

std::vector<BaselineFeeds> UvfitsDataset::read_feeds(std::span<const std::uint64_t> rows) {
  std::vector<BaselineFeeds> feeds(rows.size());
  for_each_run(
      rows.size(), parameter_bytes_, [&](std::size_t i) { return rows[i]; },
      [&](std::size_t i, Groups groups) {
        for (const GroupLabels& labels : labels_of(groups)) {
          const int subarray = subarrays_.index_of(labels.subarray);
          feeds[i++] = {subarrays_.station_of(subarray, labels.antenna1),
                        subarrays_.station_of(subarray, labels.antenna2)};
        }
      });
  return feeds;
}

void UvfitsDataset::read_rows(std::uint64_t first, std::size_t count, RowBlock& block) {
  block.resize(count);
  const auto tunings = static_cast<int>(tunings_.size());
  const auto subarrays = static_cast<int>(subarrays_.all().size());
  std::ranges::fill(block.flagged, 0);
  // These seldom change from one group to the next.
  GroupLabels known{.subarray = 0};
  int subarray = 0;
  int field = 0;
  int setup = 0;
  const auto station = [&](int antenna) {
    return subarray == 0 ? antenna - 1 : subarrays_.station_of(subarray, antenna).antenna;
  };
  for_each_run(
      count, parameter_bytes_, [&](std::size_t i) { return first + i; },
      [&](std::size_t i, Groups groups) {
        for (const GroupLabels& labels : labels_of(groups)) {
          if (labels.subarray != known.subarray || labels.source != known.source ||
              labels.tuning != known.tuning) {
            known = labels;
            subarray = subarrays_.index_of(labels.subarray);
            const int source = source_of(labels);
            field = sources_[source].id - first_source_id_;
            setup = (source * tunings + tuning_of(labels)) * subarrays + subarray;
          }
          block.antenna1[i] = station(labels.antenna1);
          block.antenna2[i] = station(labels.antenna2);
          block.time_s[i] = labels.time_s;
          block.field[i] = field;
          block.setup[i++] = setup;
        }
      });
  if (!idi_) return;
  for (double& time_s : block.time_s) time_s = idi_->utc_s(time_s);
}

void UvfitsDataset::choose_data_column(const std::string& name) {
  if (name.empty() || lower_case(name) == "data") return;
  reject_input(file_.path(), fmt::format("is {}, which has no column {}; leave out --data-column",
                                         format(), printable(name)));
}

std::vector<std::string> UvfitsDataset::notices(std::uint64_t /*row*/) const {
  const std::string path = file_.path().string();
  std::vector<std::string> notices;
  if (layout_.complex.length == 2 && !layout_.weights)
    notices.emplace_back("The data have no weights, so each is 1");
  if (!piece_.empty())
    notices.push_back(
        fmt::format("{} is piece {}; name them all to image all the data", path, piece_));
  if (idi_ && !idi_->ignored_tables().empty())
    notices.push_back(fmt::format("The calibration tables of {} ({}) are not applied", path,
                                  idi_->ignored_tables()));
  if (!subarrays_.has_table())
    notices.push_back(path + " has no antenna table; check that it is complete");
  if (flags_ && !flags_->empty())
    notices.push_back(fmt::format("Applying the flags of table {} in {}", flags_->name(), path));
  if (!is_multi_source_ && !calibration_tables_.empty()) {
    notices.push_back(
        fmt::format("{} has a single source, so its calibration tables ({}) count as applied; if "
                    "they are not, export it again after AIPS's SPLIT",
                    path, list_names(calibration_tables_)));
  }
  return notices;
}

std::string UvfitsDataset::warning() const {
  if (!file_.cut_short()) return {};
  return fmt::format("the file is cut short, and its first {} rows are used", layout_.groups);
}

void UvfitsDataset::read_cells(std::span<const std::uint64_t> rows, const CellRequest& request,
                               VisBlock& block) {
  if (!flags_) flags_.emplace(file_, layout_, time_s_of(0));
  request.prepare(block, rows, request.needed_correlations);
  const std::vector<std::size_t> indices = element_indices(layout_, request);
  for_each_run(
      rows.size(), layout_.group_bytes(), [&](std::size_t i) { return rows[i]; },
      [&](std::size_t i, Groups groups) {
        find_baselines_m(groups, std::span(block.uvw_m).subspan(i));
        decode_cells(layout_, indices, groups, i, block);
        const bool has_row_columns = layout_.weights || layout_.value_scale;
        if (flags_->empty() && !has_row_columns && !idi_) return;
        for (auto group = groups.begin(); GroupLabels labels : labels_of(groups)) {
          const Tuning& tuning = tunings_[tuning_of(labels)];
          if (has_row_columns) apply_row_columns(layout_, request.channels, *group, i, block);
          if (idi_) {
            idi_->convert(*group, labels, subarrays_.all()[subarrays_.index_of(labels.subarray)],
                          tuning, request.channels, i, block);
          }
          labels.source = sources_[source_of(labels)].id;
          labels.tuning = std::max(tuning.id, 1);
          flags_->apply(labels, request, i++, block);
          ++group;
        }
      });
}

void UvfitsDataset::subtract_model(const CellRequest& /*request*/, VisBlock& /*block*/) {
  reject_input(file_.path(),
               fmt::format("is {}, which has no MODEL_DATA; leave out --subtract-model", format()));
}

std::vector<Uvw> UvfitsDataset::read_baselines_m(std::span<const std::uint64_t> rows) {
  std::vector<Uvw> baselines(rows.size());
  for_each_run(
      rows.size(), parameter_bytes_, [&](std::size_t i) { return rows[i]; },
      [&](std::size_t i, Groups groups) {
        find_baselines_m(groups, std::span(baselines).subspan(i));
      });
  return baselines;
}

double UvfitsDataset::time_s_of(std::uint64_t row) {
  buffer_.resize(parameter_bytes_);
  file_.bytes().read(layout_.offset_of(row), buffer_);
  const std::byte* group = buffer_.data();
  return labels_of({&group, 1}).front().time_s;
}

void UvfitsDataset::drop_last_integration() {
  if (layout_.groups == 0) return;
  const double last_s = time_s_of(layout_.groups - 1);
  while (layout_.groups > 0 && time_s_of(layout_.groups - 1) == last_s) --layout_.groups;
}

void UvfitsDataset::survey_baselines() {
  for_each_run(
      layout_.groups, parameter_bytes_, [](std::size_t row) { return row; },
      [&](std::size_t /*row*/, Groups groups) {
        std::array<Uvw, max_run_groups> stored_m;
        decode_baselines_m(layout_, groups, stored_m);
        for (std::size_t i = 0; const GroupLabels& labels : labels_of(groups))
          geometry_.observe(labels, stored_m[i++], sources_[source_of(labels)].dec_rad);
      });
}

void UvfitsDataset::find_baselines_m(Groups groups, std::span<Uvw> baselines) {
  decode_baselines_m(layout_, groups, baselines);
  if (geometry_.is_plain()) return;
  for (std::size_t i = 0; const GroupLabels& labels : labels_of(groups)) {
    baselines[i] =
        geometry_.true_baseline_m(labels, baselines[i], sources_[source_of(labels)].dec_rad);
    ++i;
  }
}

int UvfitsDataset::source_of(const GroupLabels& labels) const {
  return layout_.source.present() ? find_row(source_rows_, labels.source, idi_ ? "SOURCE" : "SU")
                                  : 0;
}

int UvfitsDataset::tuning_of(const GroupLabels& labels) const {
  return layout_.tuning.present() ? find_row(tuning_rows_, labels.tuning, idi_ ? "FREQUENCY" : "FQ")
                                  : 0;
}

int UvfitsDataset::find_row(const std::map<int, int>& rows, int id, std::string_view table) const {
  if (const auto found = rows.find(id); found != rows.end()) return found->second;
  // Writers that have nothing to choose from often leave the parameter at zero.
  if (id == 0 && rows.size() == 1) return 0;
  reject_input(file_.path(), fmt::format("its data refer to entry {} of the {} table, which is "
                                         "not there; copy or export the file again",
                                         id, table));
}

std::unique_ptr<Dataset> open_uvfits(const std::filesystem::path& path, bool salvage) {
  return std::make_unique<UvfitsDataset>(path, salvage);
}

}  // namespace uvsplat
