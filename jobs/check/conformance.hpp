#pragma once

#include <string>
#include <vector>

#include "compute/methods/method_options.hpp"
#include "compute/registry.hpp"
#include "compute/speeds/test_field.hpp"

// Each of these runs one piece of work on a back end, and says how far the result is from the
// truth.

namespace uvsplat::check {

/// A relative error, and the most that it may be.
struct Error {
  std::string_view name;
  double value = 0;
  double limit = 0;

  bool passes() const { return value <= limit; }
};
using Errors = std::vector<Error>;

struct OperatorCase {
  std::string_view name;
  TestField field;
  double epsilon = 1e-4;
  WMethod method = WMethod::stacking;
  int products = 1;
};

/// The adjoint and the forward against the direct sum, and a rerun from the start against the
/// first.
Errors check_operator(const GridderEntry& gridder, Backend& backend, const OperatorCase& setting,
                      const RunContext& context);
/// A minor cycle's model against the CPU's, and against a rerun.
Errors check_deconvolver(const DeconvolverEntry& deconvolver, bool multiscale, Backend& backend,
                         const RunContext& context);
/// The peak, the rms and the noise of an image, against the CPU's.
Errors check_statistics(Backend& backend);

}  // namespace uvsplat::check
