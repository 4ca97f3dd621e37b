#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "engine/core/error.hpp"
#include "engine/core/polarisation.hpp"
#include "engine/ops/product_operators.hpp"

// A driver can compile a right shader wrongly. So each dirty image that a device makes is compared
// with the direct sum at a few pixels, to each of which every sample contributes.

namespace uvsplat {

class BeamPatterns;
class JonesScreens;

/// A device made an image that the CPU shows to be wrong.
struct WrongImage : ResourceError {
  WrongImage(const std::string& device, double error, double promised_error);

  /// What a caller says in place of the message, when it turns to the CPU.
  std::string fallback_warning() const;
};

/// What a device's operators were made for. All that it points to must outlive them.
struct Probe {
  Backend* backend = nullptr;
  double promised_error = 0;
  bool with_w = true;
  std::vector<const SampleSet*> samples;
  /// The same plan on the CPU. A bright source outside the field can put a right image far from the
  /// direct sum, and then it does so to this one too.
  std::function<std::unique_ptr<ProductOperators>(const RunContext&)> make_twin;

  // As in OperatorRequest.
  std::vector<Product> products;  ///< Needed only with screens.
  std::vector<std::shared_ptr<const BeamPatterns>> beams;
  std::shared_ptr<const JonesScreens> screens;
};

// With these, an adjoint of the data throws WrongImage if it fails the probe.
std::unique_ptr<ProductOperators> with_probe(std::unique_ptr<ProductOperators> operators,
                                             Probe probe);
std::unique_ptr<MeasurementOperator> with_probe(std::unique_ptr<MeasurementOperator> measurement,
                                                Probe probe);

}  // namespace uvsplat
