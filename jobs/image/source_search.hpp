#pragma once

#include <functional>

#include "engine/core/instrument.hpp"
#include "engine/core/run_context.hpp"
#include "engine/core/team.hpp"
#include "engine/samples/samples.hpp"

namespace uvsplat {

/// Shows one product's samples, with the data's weights, some chunks at a time.
using SampleVisit = std::function<void(const std::function<void(const SampleSet&)>&)>;

struct FarSource {
  double l = 0;
  double m = 0;
  double peak_jy = 0;
  double field_rad = 0;  ///< The width of an image that holds it, with a margin.
};

/// The width of the primary beam between its nulls, or of the sky if the dishes' size is unknown.
double visible_field_rad(const std::vector<std::vector<Station>>& stations, double frequency_hz);

/// The clear sources outside a field, and within a wider one, nearest first. It cleans a few small
/// images of ever coarser pixels, from the baselines that are short enough for them. All the team
/// calls it, and gets the same answer.
std::vector<FarSource> find_far_sources(const SampleVisit& samples, const ImageGeometry& field,
                                        double visible_rad, Team& team, const RunContext& context);

}  // namespace uvsplat
