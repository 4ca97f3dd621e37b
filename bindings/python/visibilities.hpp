#pragma once

#include "engine/core/observation.hpp"
#include "engine/samples/vis_block.hpp"
#include "jobs/options/imaging_options.hpp"
#include "jobs/predict/predict.hpp"

namespace uvsplat {

/// All the selected cross-correlations of one field that share their channels and correlations.
/// Rows that are flagged as a whole are left out.
struct FieldVisibilities {
  int field = 0;
  SkyDirection centre;
  VisBlock rows;
};

// Both give them in the order of their inputs, their fields and their first rows.

std::vector<FieldVisibilities> read_visibilities(DataOptions options, const RunContext& context);
/// Their weights are 1, and nothing is flagged.
std::vector<FieldVisibilities> predict_visibilities(PredictOptions options,
                                                    const RunContext& context);

}  // namespace uvsplat
