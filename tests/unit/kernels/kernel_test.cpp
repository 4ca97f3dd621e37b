#include <cmath>

#include <gtest/gtest.h>

#include "engine/core/error.hpp"
#include "engine/core/units.hpp"
#include "engine/ops/kernels/kernel_tuning.hpp"
#include "engine/ops/kernels/plan.hpp"

namespace uvsplat {
namespace {

TEST(Kernels, KaiserBesselHasBeattysParameter) {
  const Kernel kernel = tune_kernel(5, 1.375, KernelShape::kaiser_bessel).kernel;
  EXPECT_NEAR(kernel.beta, pi * std::sqrt(std::pow(5 / 1.375 * 0.875, 2) - 0.8), 1e-12);
  for (const double x : {0.0, 0.3, 0.99}) {
    const double exact = std::cyl_bessel_i(0, kernel.beta * std::sqrt(1 - x * x));
    EXPECT_NEAR(kernel(2.5 * x), exact / std::cyl_bessel_i(0, kernel.beta), 1e-13);
  }
}

TEST(Kernels, TheSpheroidalIsItsOwnTransform) {
  for (const int support : {2, 6, 16}) {
    const Kernel kernel = tune_kernel(support, 2, KernelShape::spheroidal).kernel;
    const Taper taper(kernel);
    for (const double x : {0.1, 0.5, 0.9}) {
      EXPECT_NEAR(taper(x * kernel.beta / (pi * support)) / taper(0), kernel(x * support / 2),
                  1e-10);
    }
  }
}

TEST(Kernels, GaussiansFollowTheirFormulas) {
  const double z = 0.6 * 3.8317059702075123;
  const double gaussian = std::exp(-2 * 0.36);
  EXPECT_NEAR(make_kernel(KernelShape::gaussian, 10, 2)(3), gaussian, 1e-15);
  EXPECT_NEAR(make_kernel(KernelShape::gaussian_jinc, 10, 2)(3),
              gaussian * 2 * std::cyl_bessel_j(1, z) / z, 1e-13);
}

ImagingPlan plan_for(const KernelRequest& request) {
  const CostModel model{
      .good_length = [](int length) { return length % 2 == 0; },
      .cost = [](const ImagingPlan& plan) { return plan.kernel.support * plan.padding(); }};
  return make_plan({100, 100, 1e-6}, {.count = 1, .max_u = 1e5, .max_v = 1e5}, 1e-4, model,
                   request);
}

TEST(KernelRequests, KeepTheEpsilonWhereWhatIsLeftFreeAllows) {
  EXPECT_EQ(plan_for({.shape = KernelShape::gaussian}).promised_error(), 1e-4);
  const ImagingPlan plan = plan_for({.padding = 1.3});
  EXPECT_EQ(std::pair(plan.grid_width, plan.promised_error()), std::pair(130, 1e-4));
}

TEST(KernelRequests, OtherwisePromiseThePredictedError) {
  const ImagingPlan plan = plan_for({.shape = KernelShape::box, .padding = 2});
  EXPECT_EQ(plan.kernel.support, 1);
  // The corner's phase is off by up to an eighth of a turn along each axis.
  EXPECT_NEAR(plan.promised_error(), std::sqrt(2 * (std::pow(pi / 4 / std::sin(pi / 4), 2) - 1)),
              0.02);
}

TEST(KernelRequests, AreRefusedWhereNoCorrectionExists) {
  EXPECT_THROW(plan_for({.shape = KernelShape::box, .support = 6, .padding = 2}), UsageError);
  EXPECT_THROW(plan_for({.lookup = KernelLookup::analytic, .oversampling = 8}), UsageError);
}

}  // namespace
}  // namespace uvsplat
