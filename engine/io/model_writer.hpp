#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <vector>

#include "engine/core/index_range.hpp"
#include "engine/core/run_context.hpp"
#include "engine/core/samples.hpp"

namespace uvsplat {

class Input;

/// A part of a data set that a prediction replaces.
struct ModelRegion {
  int field = 0;
  int setup = 0;
  IndexRange channels;   ///< Of the setup.
  IndexRange steps;      ///< Of time.
  int correlations = 0;  ///< A bit for each of the setup's.

  bool operator==(const ModelRegion&) const = default;
};

/// Model visibilities for some rows of one setup.
struct ModelCells {
  std::vector<std::uint64_t> rows;  ///< They ascend.
  IndexRange channels;
  int correlations = 0;
  /// Which to store, as [channel × correlations + correlation]. The other values are zero.
  std::vector<std::uint8_t> wanted;
  BulkVector<Complex> value;  ///< [row × wanted.size() + the same]
};

/// Where predicted visibilities go. Nothing changes before begin().
class ModelWriter {
 public:
  virtual ~ModelWriter() = default;

  /// `rows` ascend, and there is at least one.
  virtual std::vector<Uvw> read_baselines_m(std::span<const std::uint64_t> rows) = 0;
  virtual void begin(const std::vector<ModelRegion>& regions, const RunContext& context) = 0;
  /// Each call's rows come after those of the call before.
  virtual void write(std::span<const ModelCells> block) = 0;
  virtual void finish(const RunContext& context) = 0;
};

/// Locks a Measurement Set, and checks its MODEL_DATA. `input` must outlive the writer, and be
/// closed after it to release the set.
std::unique_ptr<ModelWriter> open_model_column(Input& input);
/// The checks that take no pass over the rows.
void check_model_column(const std::filesystem::path& path);

/// Writes a copy of a UVFITS file, in which visibilities that are not given are zero.
std::unique_ptr<ModelWriter> open_model_copy(const std::filesystem::path& input,
                                             const std::filesystem::path& output);

}  // namespace uvsplat
