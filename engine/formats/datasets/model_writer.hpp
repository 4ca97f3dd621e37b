#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engine/core/index_range.hpp"
#include "engine/core/run_context.hpp"
#include "engine/samples/samples.hpp"

namespace uvsplat {

class Input;

/// A part of a data set that a prediction replaces.
struct ModelRegion {
  int field = 0;
  int setup = 0;
  IndexRange channels;   ///< Of the setup.
  IndexRange steps;      ///< Of time.
  int correlations = 0;  ///< A bit for each of the setup's.
  // A bit for each of I, Q, U and V.
  int replaced_stokes = 15;
  int kept_stokes = 0;  ///< Those that stay as they are in these correlations.

  bool operator==(const ModelRegion&) const = default;
};

/// Model visibilities for some rows of one setup.
struct ModelCells {
  std::vector<std::uint64_t> rows;  ///< They ascend.
  IndexRange channels;
  int correlations = 0;
  /// Which to store, as [channel × correlations + correlation]. The other values are zero.
  std::vector<std::uint8_t> wanted;
  /// How much of an old value stays, as [new correlation × correlations + old]. Often empty.
  std::vector<float> kept;
  BulkVector<Complex> value;  ///< [row × wanted.size() + the same]
};

/// Where predicted visibilities go. Nothing changes before begin().
class ModelWriter {
 public:
  virtual ~ModelWriter() = default;

  /// `rows` ascend, and there is at least one.
  virtual std::vector<Uvw> read_baselines_m(std::span<const std::uint64_t> rows) = 0;
  virtual void begin(const RunContext& context) = 0;
  /// Each call's rows come after those of the call before.
  virtual void write(std::span<const ModelCells> block) = 0;
  virtual void finish(const RunContext& context) = 0;
};

/// The model column of a Measurement Set. Whatever cuts a step short, the set still opens, its
/// other columns are whole, and this one is as it was or is marked unfinished. Mark every set of a
/// command, then write them all, then unmark them all. No file is held between the steps.
class ModelColumn {
 public:
  virtual ~ModelColumn() = default;

  /// Adds the column too, if need be.
  virtual void mark(const RunContext& context) = 0;
  virtual std::unique_ptr<ModelWriter> open_writer() = 0;
  /// Leaves the marks of earlier runs that this one does not cover.
  virtual void unmark(const RunContext& context) = 0;
  /// What those leave wrong, and the cure; often empty.
  virtual std::string describe_unfinished() const = 0;
};

/// Checks that the regions can be written, and changes nothing. `input` must outlive the result.
std::unique_ptr<ModelColumn> open_model_column(Input& input, std::vector<ModelRegion> regions);
/// The checks that take no pass over the rows.
void check_model_column(const std::filesystem::path& path, const std::string& column);

/// Refuses an input of a format that is only read. `cure` is what else the user can do.
void check_copyable(const std::filesystem::path& input, std::string_view cure);

/// Writes a copy of a UVFITS file, in which visibilities that are not given are zero.
std::unique_ptr<ModelWriter> open_model_copy(const std::filesystem::path& input,
                                             const std::filesystem::path& output);

}  // namespace uvsplat
