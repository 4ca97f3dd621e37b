#include <algorithm>
#include <cmath>
#include <complex>
#include <fstream>

#include <fmt/core.h>

#include "engine/core/calendar.hpp"
#include "engine/core/host_memory.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/input_file.hpp"
#include "engine/formats/uvh5/drift_phasing.hpp"

namespace uvsplat {
namespace {

/// Enough for the chunks that h5py lays across all the channels of some rows.
constexpr double max_cache_bytes = 64 << 20;
constexpr std::size_t max_run_values = 1 << 19;
/// Reading past so many that are not wanted is cheaper than another call.
constexpr std::size_t max_gap_values = 1 << 14;

template <class Read>
auto naming_damage(const std::filesystem::path& path, const Read& read) {
  try {
    return read();
  } catch (const hdf5::Failure& failure) {
    throw DamagedInput(
        path, fmt::format("is cut short, damaged or open for writing ({}); copy or write it again",
                          failure.what()));
  }
}

/// Of an array with one number for each row.
std::vector<double> read_column(const hdf5::Node& column, std::size_t first, std::size_t count) {
  std::vector<double> values;
  column.read({{first}, {count}}, values);
  return values;
}

/// −1 for what is no antenna's or phase centre's number.
int as_id(double number) {
  return number >= 0 && number <= 1e9 ? static_cast<int>(number) : -1;
}

class Uvh5Dataset final : public Dataset {
 public:
  Uvh5Dataset(const Uvh5Group& header, const Uvh5Group& data)
      : header_(header),
        telescope_(header.text("telescope_name")),
        sums_hands_(header.text("pol_convention") == "sum"),
        is_uncalibrated_(lower_case(header.text("vis_units")) == "uncalib"),
        site_(read_site(header)),
        stations_(read_stations(header)),
        setup_(read_setup(header)),
        shape_(data.child("visdata").shape()),
        rows_(count_rows()),
        values_(data.array("visdata", shape_)),
        flags_(data.array("flags", shape_)),
        sample_counts_(data.array("nsamples", shape_)),
        baselines_(header.array("uvw_array", {rows_, 3})),
        times_(header.array("time_array", {rows_})),
        antennas1_(header.array("ant_1_array", {rows_})),
        antennas2_(header.array("ant_2_array", {rows_})) {
    for (const hdf5::Node* array : {&values_, &flags_, &sample_counts_}) {
      if (const std::string filter = array->missing_filter(); !filter.empty()) {
        reject_input(
            path(),
            fmt::format("is compressed with the HDF5 filter '{}'; point HDF5_PLUGIN_PATH at a "
                        "folder with that plug-in, or write the file again with pyuvdata",
                        printable(filter)));
      }
    }
    if (rows_ == 0) return;
    if (header.has("phase_center_catalog"))
      centre_ids_ = header.array("phase_center_id_array", {rows_});
    centres_ = read_phase_centres(header, uvh5_time_s(read_column(times_, 0, 1).front()));
    phase_drift_scans();
  }

  std::string format() const override { return "UVH5"; }
  std::string telescope() const override { return telescope_; }
  std::vector<Station> stations() override { return stations_; }
  std::vector<std::string> data_columns() const override { return {}; }
  std::uint64_t rows() const override { return rows_; }
  Field field(int id) const override { return centres_.at(id).field; }
  Setup setup(int /*id*/) const override { return setup_; }
  bool sums_hands() const override { return sums_hands_; }
  bool has_unlike_feeds() override { return false; }
  std::vector<BaselineFeeds> read_feeds(std::span<const std::uint64_t> rows) override {
    return std::vector<BaselineFeeds>(rows.size());
  }

  void read_rows(std::uint64_t first, std::size_t count, RowBlock& block) override {
    block.resize(count);
    std::ranges::fill(block.flagged, 0);
    std::ranges::fill(block.setup, 0);
    naming_damage(path(), [&] {
      block.field = read_fields(first, count);
      std::ranges::transform(read_column(times_, first, count), block.time_s.begin(), uvh5_time_s);
      std::ranges::transform(read_column(antennas1_, first, count), block.antenna1.begin(), as_id);
      std::ranges::transform(read_column(antennas2_, first, count), block.antenna2.begin(), as_id);
    });
    for (std::size_t i = 0; i < count; ++i) {
      const auto [lower, higher] = std::minmax(block.antenna1[i], block.antenna2[i]);
      if (lower < 0 || higher >= std::ssize(stations_))
        header_.reject("its rows name an antenna that it does not list");
    }
  }

  void choose_data_column(const std::string& name) override {
    if (name.empty() || lower_case(name) == "data") return;
    reject_input(path(), fmt::format("is UVH5, which has no column {}; leave out --data-column",
                                     printable(name)));
  }

  std::vector<std::string> notices(std::uint64_t /*row*/) const override {
    std::vector<std::string> notices;
    if (is_uncalibrated_)
      notices.push_back(path().string() +
                        " is marked as uncalibrated, so its fluxes are not in Jy");
    if (has_negative_counts_)
      notices.push_back(fmt::format(
          "The nsamples of {} are negative, and their sizes are the weights", path().string()));
    return notices;
  }

  void read_cells(std::span<const std::uint64_t> rows, const CellRequest& request,
                  VisBlock& block) override {
    request.prepare(block, rows, request.needed_correlations);
    const std::size_t row_values = request.channels.size() * setup_.correlations.size();
    for (std::size_t begin = 0, end = 0; begin < rows.size(); begin = end) {
      for (++end; end < rows.size() &&
                  (rows[end] - rows[end - 1] - 1) * row_values <= max_gap_values &&
                  (rows[end] - rows[begin]) * row_values < max_run_values;) {
        ++end;
      }
      naming_damage(path(),
                    [&] { read_run(rows.subspan(begin, end - begin), request, begin, block); });
    }
  }

  void subtract_model(const CellRequest& /*request*/, VisBlock& /*block*/) override {
    reject_input(path(), "is UVH5, which has no MODEL_DATA; leave out --subtract-model");
  }

 private:
  const std::filesystem::path& path() const { return header_.path(); }

  /// Older files have an axis of length 1 after the rows.
  std::size_t count_rows() const {
    const std::size_t rows = shape_.empty() ? 0 : shape_.front();
    hdf5::Shape expected{rows, setup_.channels.size(), setup_.correlations.size()};
    if (shape_.size() == 4) expected.insert(expected.begin() + 1, 1);
    if (shape_ != expected) header_.reject("its visdata do not fit its channels and polarisations");
    // An array that was never written takes no room, whatever it claims.
    if (rows > std::filesystem::file_size(path()))
      header_.reject("it counts more rows than it holds");
    return rows;
  }

  std::vector<std::int32_t> read_fields(std::size_t first, std::size_t count) const {
    std::vector<std::int32_t> ids(count);
    if (centre_ids_)
      std::ranges::transform(read_column(*centre_ids_, first, count), ids.begin(), as_id);
    if (!std::ranges::all_of(ids, [&](int id) { return centres_.contains(id); }))
      header_.reject("its rows name a phase centre that it does not list");
    return ids;
  }

  std::vector<DriftRow> read_drift_rows(int field, std::size_t first, std::size_t count) {
    const auto column = [&](const std::string& name) {
      if (!drift_columns_.contains(name))
        drift_columns_.emplace(name, header_.array(name, {rows_}));
      return read_column(drift_columns_.at(name), first, count);
    };
    std::vector<DriftRow> rows(count);
    const auto fill = [&](const std::string& name, double DriftRow::* member) {
      for (std::size_t i = 0; const double value : column(name)) rows[i++].*member = value;
    };
    fill("time_array", &DriftRow::time_s);
    // The file's sidereal times know UT1, which is up to 0.9 s from UTC.
    if (has_sidereal_times_) fill("lst_array", &DriftRow::sidereal_rad);
    for (DriftRow& row : rows) {
      row.time_s = uvh5_time_s(row.time_s);
      if (!has_sidereal_times_) row.sidereal_rad = local_sidereal_rad(row.time_s);
      row.ra_rad = row.sidereal_rad;
      row.dec_rad = site_.latitude_rad;
    }
    if (centres_.at(field).kind == PhaseCentre::Kind::unprojected) return rows;
    fill("phase_center_app_ra", &DriftRow::ra_rad);
    fill("phase_center_app_dec", &DriftRow::dec_rad);
    fill("phase_center_frame_pa", &DriftRow::v_axis_rad);
    return rows;
  }

  double local_sidereal_rad(double time_s) {
    if (time_s != sidereal_at_.first && !iso_date(time_s).empty())
      sidereal_at_ = {time_s, sidereal_time_rad(time_s) + site_.longitude_rad};
    return sidereal_at_.second;
  }

  /// Each is phased to where it points at its middle time.
  void phase_drift_scans() {
    const auto drifts = [](const auto& entry) {
      return entry.second.kind != PhaseCentre::Kind::on_the_sky;
    };
    if (std::ranges::none_of(centres_, drifts)) return;
    if (header_.text("telescope_frame") == "mcmf")
      header_.reject("it is a drift scan on the Moon, and must be phased");
    has_sidereal_times_ = header_.has("lst_array");
    std::map<int, std::map<double, std::size_t>> row_at_time;
    for (std::size_t first = 0; first < rows_; first += rows_per_block) {
      const std::size_t count = std::min<std::size_t>(rows_per_block, rows_ - first);
      const std::vector<double> days = read_column(times_, first, count);
      for (std::size_t i = 0; const int id : read_fields(first, count)) {
        if (std::isfinite(days[i])) row_at_time[id].try_emplace(days[i], first + i);
        ++i;
      }
    }
    for (auto& entry : centres_) {
      if (!drifts(entry)) continue;
      const auto& times = row_at_time[entry.first];
      Field& field = entry.second.field;
      field.problem = "is a drift scan without valid times; write the file again with pyuvdata";
      if (times.empty()) continue;
      const DriftRow middle =
          read_drift_rows(entry.first, std::next(times.begin(), std::ssize(times) / 2)->second, 1)
              .front();
      if (iso_date(middle.time_s).empty()) continue;
      field.direction = drift_scans_.try_emplace(entry.first, site_, middle).first->second.centre();
      field.notice = fmt::format("{} is a drift scan, and is phased to where it pointed at {} UTC",
                                 path().string(), iso_time(middle.time_s));
    }
  }

  /// pyuvdata's baselines and values are the negatives and the conjugates of those of UVFITS.
  void read_run(std::span<const std::uint64_t> rows, const CellRequest& request,
                std::size_t first_row, VisBlock& block) {
    const std::size_t first = rows.front();
    const std::size_t count = rows.back() - first + 1;
    const std::size_t channels = request.channels.size();
    const std::size_t stored = setup_.correlations.size();
    hdf5::Slab slab{hdf5::Shape(shape_.size()), shape_};
    slab.start.front() = first;
    slab.count.front() = count;
    slab.start.rbegin()[1] = request.channels.begin;
    slab.count.rbegin()[1] = channels;
    values_.read(slab, run_values_);
    flags_.read(slab, run_flags_);
    sample_counts_.read(slab, run_counts_);
    std::vector<double> uvw;
    baselines_.read({{first, 0}, {count, 3}}, uvw);
    const std::vector<std::int32_t> fields =
        drift_scans_.empty() ? std::vector<std::int32_t>(count) : read_fields(first, count);
    std::map<int, std::vector<DriftRow>> drift_rows;

    for (std::size_t row = first_row; const std::uint64_t source_row : rows) {
      const std::size_t i = source_row - first;
      Uvw baseline{uvw[3 * i], uvw[3 * i + 1], uvw[3 * i + 2]};
      double path_m = 0;
      if (const auto scan = drift_scans_.find(fields[i]); scan != drift_scans_.end()) {
        if (!drift_rows.contains(fields[i]))
          drift_rows[fields[i]] = read_drift_rows(fields[i], first, count);
        // Unprojected data are not even phased to the zenith.
        if (centres_.at(fields[i]).kind == PhaseCentre::Kind::driftscan) path_m = -baseline.w;
        baseline = scan->second.turned(drift_rows[fields[i]][i], baseline);
        path_m += baseline.w;
      }
      block.uvw_m[row] = {-baseline.u, -baseline.v, -baseline.w};
      std::size_t to = row++ * block.row_size();
      for (std::size_t channel = 0; channel < channels; ++channel) {
        const double hz = setup_.channels[request.channels.begin + channel].nominal_hz;
        const double phase = 2 * pi * path_m * hz / light_speed_m_s;
        const Complex turn =
            path_m == 0 ? Complex(1) : Complex(std::complex(std::cos(phase), std::sin(phase)));
        for (std::size_t hand = 0, from = (i * channels + channel) * stored;
             hand < block.correlations.size(); ++hand, ++from, ++to) {
          block.value[to] =
              path_m == 0 ? std::conj(run_values_[from]) : std::conj(run_values_[from]) * turn;
          block.weight[to] = std::abs(run_counts_[from]);
          block.flag[to] = run_flags_[from] != 0 ? 1 : 0;
          has_negative_counts_ |= run_counts_[from] < 0;
        }
      }
    }
  }

  Uvh5Group header_;
  std::string telescope_;
  bool sums_hands_;
  bool is_uncalibrated_;
  GeodeticSite site_;
  std::vector<Station> stations_;
  Setup setup_;
  hdf5::Shape shape_;
  std::size_t rows_;
  hdf5::Node values_, flags_, sample_counts_, baselines_, times_, antennas1_, antennas2_;
  std::optional<hdf5::Node> centre_ids_;
  std::map<int, PhaseCentre> centres_;

  std::map<int, DriftPhasing> drift_scans_;
  std::map<std::string, hdf5::Node> drift_columns_;
  bool has_sidereal_times_ = false;
  std::pair<double, double> sidereal_at_;  ///< The last time that was asked for, and its angle.

  std::vector<Complex> run_values_;
  std::vector<std::uint8_t> run_flags_;
  std::vector<float> run_counts_;
  bool has_negative_counts_ = false;  ///< Among those that were read.
};

}  // namespace

std::unique_ptr<Dataset> open_uvh5(const std::filesystem::path& path) {
  if (std::ifstream(path).get() != 0x89)
    reject_input(path, "is a gzipped HDF5 file; unpack it with gunzip");
  return naming_damage(path, [&]() -> std::unique_ptr<Dataset> {
    const auto cache_bytes =
        static_cast<std::size_t>(std::min(max_cache_bytes, MemoryLimit::cache_bytes()));
    const Uvh5Group file(path, hdf5::Node::open_file(path, cache_bytes));
    if (!file.has("Header") || !file.has("Data")) {
      reject_input(path,
                   "is an HDF5 file with no Header and Data, so not UVH5; name a file of "
                   "visibilities (a gains file goes with --gains)");
    }
    return std::make_unique<Uvh5Dataset>(file.group("Header"), file.group("Data"));
  });
}

}  // namespace uvsplat
