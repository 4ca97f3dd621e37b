#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <limits>

#include <fmt/core.h>

#include "engine/core/byte_order.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/formats/datasets/calibrated_copy.hpp"
#include "engine/formats/datasets/conventions.hpp"
#include "engine/formats/datasets/model_writer.hpp"
#include "engine/formats/uvfits/uvfits_dataset.hpp"

namespace uvsplat {
namespace {

constexpr std::size_t card_bytes = 80;
constexpr std::size_t record_bytes = 2880;
constexpr std::size_t batch_bytes = std::size_t{1} << 20;

std::uint64_t padded(std::uint64_t bytes) {
  return (bytes + record_bytes - 1) / record_bytes * record_bytes;
}

/// Integers become the floats that hold them exactly, as a model may not fit their range.
GroupLayout floating(GroupLayout layout) {
  if (layout.bitpix < 0) return layout;
  layout.bitpix = layout.bitpix <= 16 ? -32 : -64;
  layout.scale = 1;
  layout.zero = 0;
  return layout;
}

/// Writes a file anew, with other visibilities: those of a model, or calibrated ones.
class UvfitsCopy final : public ModelWriter {
 public:
  UvfitsCopy(const std::filesystem::path& input, const std::filesystem::path& output)
      : dataset_(input, false),
        file_(dataset_.file()),
        from_(dataset_.layout()),
        to_(floating(from_)),
        output_(output) {}

  std::vector<Uvw> read_baselines_m(std::span<const std::uint64_t> rows) override {
    return dataset_.read_baselines_m(rows);
  }

  void begin(const RunContext& /*context*/) override {
    stream_.open(output_.temporary_path(), std::ios::binary);
    std::string header(from_.data_offset, ' ');
    file_.bytes().read(0, std::as_writable_bytes(std::span(header)));
    for (std::size_t at = 0; at < header.size(); at += card_bytes) {
      const std::string card = updated_card(header.substr(at, card_bytes));
      header.replace(at, card_bytes, fmt::format("{:<80}", card));
    }
    append(std::as_bytes(std::span(header)));
  }

  void write(std::span<const ModelCells> block) override {
    struct Place {
      std::uint64_t row;
      IndexRange channels;
      const Complex* values;
    };
    std::vector<Place> places;
    std::vector<BulkVector<Complex>> converted;
    converted.reserve(block.size());
    for (const ModelCells& cells : block) {
      const Complex* values = cells.value.data();
      if (Conventions& conventions = dataset_.conventions(); conventions.changes_values()) {
        conventions.to_stored(from_.correlations(), cells.rows,
                              converted.emplace_back(cells.value));
        values = converted.back().data();
      }
      const std::size_t cell_size = cells.channels.size() * from_.stokes.length;
      for (std::size_t i = 0; i < cells.rows.size(); ++i)
        places.push_back({cells.rows[i], cells.channels, values + i * cell_size});
    }
    std::ranges::sort(places, {}, &Place::row);
    for (const Place& place : places) {
      append_empty_groups(place.row);
      start_group();
      fill_group(place.channels, place.values);
      append(group_);
    }
  }

  /// The next rows, with all their channels. A flag is a weight that is not positive, or where the
  /// file has no weights a value that is no number.
  void write_rows(const VisBlock& block) {
    for (std::size_t row = 0, at = 0; row < block.rows(); ++row) {
      start_group();
      for (int channel = 0; channel < std::ssize(block.channels); ++channel) {
        for (int i = 0; i < to_.stokes.length; ++i, ++at) {
          const bool has_weights = to_.complex.length == 3;
          const bool is_flagged = block.flag[at] != 0;
          store_visibility(channel, i,
                           is_flagged && !has_weights ? Complex(NAN, NAN) : block.value[at]);
          if (!has_weights) continue;
          const double weight = is_flagged ? -std::abs(block.weight[at]) : block.weight[at];
          store(to_.index_of(channel, i) + 2 * to_.complex.stride, (weight - to_.zero) / to_.scale);
        }
      }
      append(group_);
    }
  }

  void finish(const RunContext& context) override {
    append_empty_groups(from_.groups);
    const std::uint64_t written = to_.groups * to_.group_bytes();
    append(std::vector<std::byte>(padded(written) - written));
    append_tables();
    stream_.close();
    check_stream();
    context.check_stop();
    output_.commit();
  }

 private:
  std::string updated_card(const std::string& card) const {
    const std::string_view key = trimmed(std::string_view(card).substr(0, 8));
    if (key == "CHECKSUM" || key == "DATASUM" || key == "DATAMIN" || key == "DATAMAX") return {};
    if (from_.bitpix < 0) return card;
    if (key == "BITPIX") return fmt::format("BITPIX  = {:>20}", to_.bitpix);
    return key == "BSCALE" || key == "BZERO" || key == "BLANK" ? "" : card;
  }

  /// Valid until the next call.
  const std::byte* source_group(std::uint64_t row) {
    const std::size_t bytes = from_.group_bytes();
    if (row < batch_start_ || (row - batch_start_) * bytes >= batch_.size()) {
      batch_start_ = row;
      batch_.resize(std::min<std::uint64_t>(batch_bytes / bytes + 1, from_.groups - row) * bytes);
      file_.bytes().read(from_.data_offset + row * bytes, batch_);
    }
    return &batch_[(row - batch_start_) * bytes];
  }

  void store(std::size_t index, double number) {
    if (to_.bitpix == -32) {
      const std::uint32_t bits =
          big_endian(std::bit_cast<std::uint32_t>(static_cast<float>(number)));
      std::memcpy(&group_[index * sizeof bits], &bits, sizeof bits);
    } else {
      const std::uint64_t bits = big_endian(std::bit_cast<std::uint64_t>(number));
      std::memcpy(&group_[index * sizeof bits], &bits, sizeof bits);
    }
  }

  void store_visibility(int channel, int correlation, Complex value) {
    const std::size_t index = to_.index_of(channel, correlation);
    store(index, (value.real() - to_.zero) / to_.scale);
    store(index + to_.complex.stride, (value.imag() - to_.zero) / to_.scale);
  }

  void convert_integers(const std::byte* source) {
    for (std::size_t i = 0; i < from_.parameters + from_.elements; ++i) {
      const double stored = decode_number({.bitpix = from_.bitpix}, source, i);
      const double element = stored == from_.blank ? std::numeric_limits<double>::quiet_NaN()
                                                   : from_.zero + from_.scale * stored;
      store(i, i < from_.parameters ? stored : element);
    }
  }

  /// Takes the next group's parameters and weights, with visibilities of zero.
  void start_group() {
    const std::byte* source = source_group(next_row_++);
    group_.resize(to_.group_bytes());
    if (from_.bitpix < 0) {
      std::copy_n(source, group_.size(), group_.begin());
    } else {
      convert_integers(source);
    }
    for (int channel = 0; channel < to_.window.length * to_.frequency.length; ++channel) {
      for (int i = 0; i < to_.stokes.length; ++i) store_visibility(channel, i, {});
    }
  }

  void fill_group(IndexRange channels, const Complex* value) {
    for (int channel = channels.begin; channel < channels.end; ++channel) {
      for (int i = 0; i < from_.stokes.length; ++i) store_visibility(channel, i, *value++);
    }
  }

  /// The new values need no calibration, so tables that would ask for some stay behind.
  void append_tables() {
    std::uint64_t start = from_.data_offset + padded(from_.groups * from_.group_bytes());
    std::vector<CalibrationTable> left_out = dataset_.calibration_tables();
    std::ranges::sort(left_out, {}, &CalibrationTable::hdu);
    for (const CalibrationTable& table : left_out) {
      file_.move_to(table.hdu);
      int status = 0;
      LONGLONG header = 0;
      LONGLONG next = 0;
      file_.check(fits_get_hduaddrll(file_.get(), &header, nullptr, &next, &status),
                  "find a table");
      append_source(std::exchange(start, next), header);
    }
    append_source(start, file_.bytes().size());
  }

  void append_source(std::uint64_t start, std::uint64_t end) {
    std::vector<std::byte> bytes;
    for (std::uint64_t at = start; at < end; at += bytes.size()) {
      bytes.resize(std::min<std::uint64_t>(batch_bytes, end - at));
      file_.bytes().read(at, bytes);
      append(bytes);
    }
  }

  void append_empty_groups(std::uint64_t end_row) {
    while (next_row_ < end_row) {
      start_group();
      append(group_);
    }
  }

  void append(std::span<const std::byte> bytes) {
    stream_.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
    check_stream();
  }

  void check_stream() const {
    if (stream_) return;
    throw ResourceError(fmt::format("cannot write {}: {}; free some disk space or write elsewhere",
                                    output_.target().string(),
                                    std::generic_category().message(errno)));
  }

  UvfitsDataset dataset_;
  FitsReader& file_;
  const GroupLayout& from_;
  GroupLayout to_;
  OutputFile output_;
  std::ofstream stream_;
  std::vector<std::byte> batch_;  ///< Groups of the input.
  std::uint64_t batch_start_ = 0;
  std::vector<std::byte> group_;  ///< Of the output.
  std::uint64_t next_row_ = 0;
};

}  // namespace

void check_copyable(const std::filesystem::path& input, std::string_view cure) {
  if (is_measurement_set(input)) return;
  if (const std::string format = open_dataset(input)->format(); format != "UVFITS") {
    reject_input(input,
                 fmt::format("is {}, which uvsplat reads but does not write; convert it to a "
                             "Measurement Set or to UVFITS with random groups, or {}",
                             format, cure));
  }
}

std::unique_ptr<ModelWriter> open_model_copy(const std::filesystem::path& input,
                                             const std::filesystem::path& output) {
  return std::make_unique<UvfitsCopy>(input, output);
}

std::uint64_t write_calibrated_uvfits(Input& input, const GainLookup& gains,
                                      const std::filesystem::path& output,
                                      const RunContext& context) {
  UvfitsCopy copy(input.path(), output);
  copy.begin(context);
  const std::uint64_t without_gain =
      calibrate_all_rows(input, gains, std::bind_front(&UvfitsCopy::write_rows, &copy), context);
  copy.finish(context);
  return without_gain;
}

}  // namespace uvsplat
