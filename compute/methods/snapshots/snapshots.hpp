#pragma once

#include "compute/methods/grouped_operator.hpp"
#include "compute/methods/snapshots/snapshot_plan.hpp"

namespace uvsplat {

/// `factory` makes operators for plan.canvas. The reprojection runs on the host.
std::unique_ptr<MeasurementOperator> make_snapshots(Backend& backend, const SampleSet& samples,
                                                    SnapshotPlan plan, OperatorFactory factory);

}  // namespace uvsplat
