#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/core/error.hpp"
#include "engine/formats/datasets/feeds.hpp"
#include "engine/formats/datasets/field.hpp"
#include "engine/formats/datasets/model_writer.hpp"
#include "engine/samples/stages.hpp"
#include "engine/samples/stokes.hpp"
#include "engine/samples/visibility_source.hpp"

// What a file format provides. Selection, polarisation products and chunking are written once, on
// top of it.

namespace uvsplat {

class Conventions;

/// Stored bytes cannot be read, whatever is asked of them.
struct DamagedInput : InputError {
  DamagedInput(const std::filesystem::path& path, const std::string& problem)
      : InputError(path.string() + ": " + problem) {}
};

/// The channels and correlations of a row: a data description, or every IF of a UVFITS group.
struct Setup {
  std::vector<Channel> channels;
  std::vector<std::string> correlations;
  std::string spectral_frame;
};

/// What decides whether consecutive rows are wanted, and where they go.
struct RowBlock {
  std::vector<std::int32_t> field;
  std::vector<std::int32_t> setup;
  std::vector<std::int32_t> antenna1;
  std::vector<std::int32_t> antenna2;
  std::vector<double> time_s;
  std::vector<std::uint8_t> flagged;

  std::size_t size() const { return field.size(); }
  /// Whether it is a cross-correlation without a row flag.
  bool is_live(std::size_t row) const {
    return antenna1[row] != antenna2[row] && flagged[row] == 0;
  }
  void resize(std::size_t rows);
};

inline constexpr std::uint64_t rows_per_block = 16384;

/// The part of a cell to read. Rows with equal requests are read together, whatever their setup.
struct CellRequest {
  /// For the whole cell.
  explicit CellRequest(const Setup& setup);

  /// Gives a block these rows, and room for so many of the first correlations of each channel.
  void prepare(VisBlock& block, std::span<const std::uint64_t> rows, int correlations) const;
  bool operator==(const CellRequest&) const = default;

  int cell_channels;
  int cell_correlations;
  std::vector<std::string> labels;  ///< Of the correlations.
  IndexRange channels;
  int needed_correlations;  ///< Those after so many need not be read.
  bool subtract_model = false;
};

/// An open data set of any format. Every failure is an InputError that names it.
class Dataset {
 public:
  Dataset();
  virtual ~Dataset();

  virtual std::string format() const = 0;
  virtual std::string telescope() const = 0;
  /// By the numbers that rows use.
  virtual std::vector<Station> stations() = 0;
  virtual std::vector<std::string> data_columns() const = 0;
  virtual std::uint64_t rows() const = 0;
  /// These two take ids that rows hold, so that table entries which nothing uses may be broken.
  virtual Field field(int id) const = 0;
  virtual Setup setup(int id) const = 0;
  /// For each time, if the file records it.
  virtual std::vector<std::optional<RecordedPointing>> recorded_pointings(
      std::span<const double> times_s) {
    return std::vector<std::optional<RecordedPointing>>(times_s.size());
  }
  /// How an aperture array formed its beams on a field between two times; null for other data. It
  /// does not throw for tables that are missing or broken, as most runs do not need them.
  virtual std::shared_ptr<Beamformer> beamformer(int /*field*/, double /*first_s*/,
                                                 double /*last_s*/) {
    return {};
  }
  /// The first time of each scan, in any order, if the file numbers its scans.
  virtual std::vector<double> scan_starts_s() { return {}; }
  /// The tables whose calibration the data still need, such as "CL 2, BP 1"; often empty.
  virtual std::string unapplied_calibration() const { return {}; }
  /// Whether Stokes I is the sum of the parallel hands, not their mean.
  virtual bool sums_hands() const = 0;
  virtual bool has_unlike_feeds() = 0;
  /// `rows` ascend.
  virtual std::vector<BaselineFeeds> read_feeds(std::span<const std::uint64_t> rows) = 0;

  virtual void read_rows(std::uint64_t first, std::size_t count, RowBlock& block) = 0;

  /// Comes before the calls below. An empty name asks for the default.
  virtual void choose_data_column(const std::string& name) = 0;
  /// So does this, unless the column is MODEL_DATA. It need not exist.
  virtual void choose_model_column(const std::string& /*name*/) {}
  /// What the user should know about where this row's values and weights come from.
  virtual std::vector<std::string> notices(std::uint64_t row) const = 0;
  /// What is amiss in a part that is not read; often empty.
  virtual std::string warning() const { return {}; }
  /// Prepares the block, and fills in its baselines, and its values, weights and flags as they are
  /// stored. `rows` ascend.
  virtual void read_cells(std::span<const std::uint64_t> rows, const CellRequest& request,
                          VisBlock& block) = 0;
  /// Takes the model column from a block that was read with this request.
  virtual void subtract_model(const CellRequest& request, VisBlock& block) = 0;
  /// The fields, setups and channels of the model column that uvsplat has written to.
  virtual std::vector<ModelRegion> predicted_channels() const { return {}; }

  /// The stages that turn the stored values of a request into those that are imaged. If they need
  /// more correlations, the request is widened.
  BlockStage corrections(CellRequest& request);
  Conventions& conventions();

 private:
  std::unique_ptr<Conventions> conventions_;  ///< Made on first use, which may read some cells.
};

/// Recognises the format by content, and names what it cannot read. `salvage` is as in Selection.
std::unique_ptr<Dataset> open_dataset(const std::filesystem::path& path, bool salvage = false);

std::unique_ptr<Dataset> open_measurement_set(const std::filesystem::path& path);
std::unique_ptr<Dataset> open_uvfits(const std::filesystem::path& path, bool salvage);
std::unique_ptr<Dataset> open_uvh5(const std::filesystem::path& path);

}  // namespace uvsplat
