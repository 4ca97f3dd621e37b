#pragma once

#include <functional>
#include <map>
#include <vector>

#include "engine/calibration/gain_lookup.hpp"
#include "engine/formats/datasets/model_writer.hpp"
#include "engine/formats/datasets/part.hpp"
#include "jobs/predict/kept_stokes.hpp"
#include "jobs/predict/plane_tuning.hpp"

namespace uvsplat {

/// The selected channels of one setup, in one field.
struct TargetBand {
  const Setup* setup = nullptr;
  ModelCells layout;      ///< With no rows.
  std::size_t field = 0;  ///< Among the target's.
  PlaneTuning tuning;
};

/// Planes that serve the same samples, and so share an operator.
struct Patch {
  IndexRange steps;
  TimeFilter times;                        ///< Of those steps.
  std::vector<std::vector<int>> channels;  ///< For each band, among those of its setup.
  std::vector<const ModelPlane*> planes;
};

/// What to predict for one input.
struct Target {
  Input* input = nullptr;
  std::vector<Part> fields;        ///< Their rephasing is to the model's centre.
  std::size_t first_pointing = 0;  ///< How many fields the targets before it have.
  std::vector<TargetBand> bands;   ///< None where nothing is selected.
  std::map<std::pair<int, int>, std::size_t> band_of;  ///< By the ids of the field and the setup.
  std::vector<Patch> patches;
  std::vector<ModelRegion> regions;
  std::uint64_t rows = 0;
};

struct RowLabel {
  double time_s = 0;
  std::int32_t antenna1 = 0;
  std::int32_t antenna2 = 0;
  bool flagged = false;
};

/// Some selected rows, in one entry for each band.
struct TargetBlock {
  std::vector<ModelCells> cells;
  std::vector<std::vector<RowLabel>> labels;
  std::vector<std::vector<Uvw>> uvw_m;
  std::uint64_t rows = 0;
};

/// For the input of this `number`. Throws InputError if the data cannot hold a product. `model`
/// must outlive it.
Target plan_target(const std::shared_ptr<Input>& input, std::size_t number,
                   const ChannelFilter& channels, const ModelPlanes& model, KeptStokes kept,
                   const RunContext& context);

/// About what one row of a band takes while it is predicted.
double bytes_per_row(const TargetBand& band);

/// Gives the baselines of an input's rows, and writes nothing.
std::unique_ptr<ModelWriter> baselines_of(Input& input);

/// Multiplies a block's cells by the gains. Returns how many values have none, and become zero.
std::uint64_t corrupt_cells(const Target& target, const GainLookup& gains, TargetBlock& block);

/// Visits the selected rows in order, in blocks of about `max_bytes`, whose cells have no values.
void for_each_block(const Target& target, ModelWriter& writer, double max_bytes,
                    const std::function<void(TargetBlock&)>& visit);

}  // namespace uvsplat
