#pragma once

#include "engine/core/run_context.hpp"
#include "engine/formats/text/difmap_model.hpp"
#include "engine/samples/samples.hpp"

namespace uvsplat {

inline constexpr std::size_t max_fitted_parameters = 400;

struct ModelFit {
  std::vector<DifmapComponent>
      components;  ///< With errors; infinite where the data do not fix one.
  std::size_t parameters = 0;
  double start_chi_squared =
      0;  ///< These two are for each degree of freedom, by the data's weights.
  double chi_squared = 0;
  int iterations = 0;
  bool converged = false;
};

/// Fits the parameters that vary to one product's samples, by the method of Levenberg and
/// Marquardt. The errors come from the scatter of the residuals, so the weights need be right only
/// in their ratios, and a row's channels may share their noise. Throws UsageError for too many
/// parameters.
ModelFit fit_model(std::vector<DifmapComponent> start, const SampleSet& samples, int max_iterations,
                   const RunContext& context);

}  // namespace uvsplat
