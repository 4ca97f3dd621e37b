#include <algorithm>

#include "engine/core/error.hpp"
#include "tests/conformance/gridder_test.hpp"

namespace uvsplat::test {
namespace {

const ImageGeometry geometry{32, 32, 0.008};

/// A source in the corner meets the predicted error, which is for the worst pixel. A gridder that
/// does much better is not using the kernel that it was given.
class ByHand : public Conformance {
 protected:
  void expect_predicted_error(const KernelRequest& request) {
    if (!GetParam().gridder->has_kernel) {
      EXPECT_THROW(prepare(geometry, {}, 1e-5, request), UsageError);
      prepare(geometry, filling(geometry, 10, 10), 1e-2);
      expect_exact();
      return;
    }
    prepare(geometry, filling(geometry, 10, 400), 1e-5, request);
    SCOPED_TRACE(describe(plan));
    EXPECT_LE(dirty_error(adjoint(), samples), plan.promised_error());
    HostImage model(geometry);
    model.at(0, 0) = 1;
    const double error = prediction_error(forward(model), model, samples);
    EXPECT_LE(error, 1.15 * plan.promised_error());
    if (plan.predicted_error > 1e-4) {
      EXPECT_GE(error, plan.predicted_error / 4);
    }
  }
};

INSTANTIATE_TEST_SUITE_P(Gridders, ByHand, testing::ValuesIn(subjects()), name_of);

TEST_P(ByHand, EveryKernelHasItsCorrection) {
  for (const KernelName& kernel : kernel_names()) {
    const int support = kernel.shape == KernelShape::box ? 1 : 5;
    for (const KernelLookup lookup : {KernelLookup::native, KernelLookup::analytic}) {
      expect_predicted_error(
          {.shape = kernel.shape, .support = support, .padding = 2, .lookup = lookup});
    }
  }
}

TEST_P(ByHand, TakesEverySupport) {
  for (const int support : {1, 2, 3, 8, 11, max_support})
    expect_predicted_error({.support = support, .padding = 2});
}

TEST_P(ByHand, TablesAreAsCoarseAsAsked) {
  for (const KernelLookup lookup : {KernelLookup::nearest, KernelLookup::linear}) {
    for (const int oversampling : {1, 7, 8, max_oversampling}) {
      expect_predicted_error(
          {.support = 8, .padding = 2, .lookup = lookup, .oversampling = oversampling});
    }
  }
}

}  // namespace
}  // namespace uvsplat::test
