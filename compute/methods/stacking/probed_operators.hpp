#pragma once

#include "compute/probe/probe.hpp"
#include "compute/registry.hpp"

// A gridder's w-stacking operators. Where it runs on a device, their dirty images are probed.

namespace uvsplat {

std::unique_ptr<MeasurementOperator> make_probed_operator(const GridderEntry& gridder,
                                                          Backend& backend, const ImagingPlan& plan,
                                                          const SampleSet& samples,
                                                          const RunContext& context);
/// As make_product_operators.
std::unique_ptr<ProductOperators> make_probed_operators(const GridderEntry& gridder,
                                                        Backend& backend, const ImagingPlan& plan,
                                                        std::span<const SampleSet* const> products,
                                                        const RunContext& context);

}  // namespace uvsplat
