#pragma once

#include <cmath>

#include "engine/core/run_context.hpp"
#include "engine/core/units.hpp"
#include "engine/samples/samples.hpp"

namespace uvsplat::nufft {

/// Between one image and the values at the points that it was made for, as in uvsplat::Nufft.
class Transform {
 public:
  virtual ~Transform() = default;
  virtual void forward(const Complex* image, Complex* values, const RunContext& context) = 0;
  virtual void adjoint(const Complex* values, Complex* image, const RunContext& context) = 0;
};

/// A finite angle in turns, less enough whole ones to leave at most a few hundred.
inline double in_turns(double radians) {
  // Dividing a large angle would lose its fraction of a turn.
  if (std::abs(radians) > 1e3) [[unlikely]]
    radians = std::atan2(std::sin(radians), std::cos(radians));
  return radians * (0.5 / pi);
}

}  // namespace uvsplat::nufft
