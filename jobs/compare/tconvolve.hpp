#pragma once

#include "jobs/compare/cases.hpp"

// The shape of Humphreys and Cornwell's benchmark (SKA Memo 132): random samples, kernels of 129²
// cells with 8 entries a cell in 33 planes of w, and a grid of 4,096² cells.

namespace uvsplat::compare {

inline constexpr std::string_view tconvolve_preset = "tconvolve";

Case tconvolve_case();
SampleSet tconvolve_samples(std::size_t count);

}  // namespace uvsplat::compare
