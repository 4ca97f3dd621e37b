#pragma once

#include "compute/methods/grouped_operator.hpp"
#include "engine/sky/beam_patterns.hpp"

namespace uvsplat {

/// Images the samples of each pattern apart, and multiplies each image by its pattern.
std::unique_ptr<MeasurementOperator> make_beams_in_image(Backend& backend, const SampleSet& samples,
                                                         std::shared_ptr<const BeamPatterns> beams,
                                                         OperatorFactory factory);

/// The sum of the weights of each pattern's samples, times a power of their Taylor weights.
std::vector<double> weights_by_pattern(const SampleSet& samples, const BeamPatterns& beams,
                                       double reference_hz = 1, int power = 0);
/// The samples of each pattern.
std::vector<SampleGroup> group_by_pattern(const SampleSet& samples, const BeamPatterns& beams);

}  // namespace uvsplat
