#pragma once

#include "compute/methods/method_plan.hpp"
#include "engine/gpu/device_error.hpp"

// A driver can compile a right shader wrongly. So each dirty image that a device makes is compared
// with the direct sum at a few pixels, to each of which every sample contributes.

namespace uvsplat {

/// A device made an image that the CPU shows to be wrong.
struct WrongImage : DeviceError {
  WrongImage(const std::string& device, double error, double promised_error);

  std::string fallback_warning() const override;
};

/// Makes the operator of one plan, for whichever gridder the request names.
using OperatorMaker =
    std::function<std::unique_ptr<MeasurementOperator>(const OperatorRequest&, const RunContext&)>;

/// Makes the request's operator. Where that runs on a device, an adjoint of the data throws
/// WrongImage if it fails the probe.
std::unique_ptr<MeasurementOperator> make_probed(const OperatorRequest& request,
                                                 const ImagingPlan& plan, OperatorMaker make,
                                                 const RunContext& context);

}  // namespace uvsplat
