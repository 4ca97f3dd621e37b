#pragma once

#include "engine/formats/datasets/describe.hpp"
#include "jobs/image/loaded_data.hpp"

namespace uvsplat {

/// What the samples of a data set say, where flags decide which baselines count.
struct SampleSurvey {
  std::string problem;  ///< Why there is nothing to image; the rest is then not set.
  Selection selection;  ///< With the field and the product that were surveyed.
  SampleCounts counts;
  SampleExtent extent;
  ImageGeometry suggested;
};

/// The first product that the selected windows can give.
Product first_product(const DatasetSummary& set, const Selection& selection);

/// Of one input, which `set` describes. Throws InputError if it is damaged, or lacks what the
/// options ask for.
SampleSurvey survey_samples(const DataOptions& options, const DatasetSummary& set,
                            const RunContext& context);

}  // namespace uvsplat
