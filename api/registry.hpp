#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "engine/gpu/device.hpp"
#include "engine/kernels/plan.hpp"
#include "engine/ops/deconvolver.hpp"
#include "engine/ops/measurement_operator.hpp"

// Help text, `devices` and the conformance tests all iterate over these lists.

namespace uvsplat {

struct GridderEntry {
  std::string_view name;
  std::string_view description;
  double least_epsilon;
  /// Why it cannot run on a device; empty when it can.
  std::string (*obstacle)(const gpu::DeviceInfo&);
  /// Throws ResourceError where it cannot run.
  std::unique_ptr<Backend> (*make_backend)(const GridderEntry&, const gpu::DeviceOptions&);
  CostModel (*cost_model)(Backend&);
  std::unique_ptr<MeasurementOperator> (*make_operator)(Backend&, const ImagingPlan&,
                                                        const SampleSet&, const RunContext&);

  std::unique_ptr<Backend> start(const gpu::DeviceOptions& options) const {
    return make_backend(*this, options);
  }
};

struct DeconvolverEntry {
  std::string_view name;
  std::string_view description;
  std::unique_ptr<Deconvolver> (*make)(Backend&);
};

/// The first of each is the default.
std::span<const GridderEntry> gridders();
std::span<const DeconvolverEntry> deconvolvers();

// These throw a UsageError that lists the names.
const GridderEntry& find_gridder(std::string_view name);
const DeconvolverEntry& find_deconvolver(std::string_view name);

}  // namespace uvsplat
