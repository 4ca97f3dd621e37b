#pragma once

#include <memory>

#include <gtest/gtest.h>

#include "compute/registry.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/synthetic.hpp"

namespace uvsplat::test {

struct Subject {
  const GridderEntry* gridder;
  Profile profile;
  std::int64_t instructions = 0;  ///< For `cpu`: the one Highway target to run.
  bool towers = false;            ///< For `cpu`: wherever they can be planned, whatever they cost.
};

std::ostream& operator<<(std::ostream& out, const Subject& subject);

std::vector<Subject> subjects();
std::vector<Subject> tower_subjects();
std::string name_of(const testing::TestParamInfo<Subject>& subject);

/// Runs each test for every registered gridder: in both profiles under the validation layers, or
/// with each set of vector instructions that the processor has.
class Conformance : public testing::TestWithParam<Subject> {
 protected:
  Conformance();
  ~Conformance() override;

  /// Plans for and prepares `samples`, in place of any earlier ones.
  void prepare(const ImageGeometry& geometry, SampleSet samples, double epsilon = 1e-4,
               const KernelRequest& request = {});
  HostImage adjoint(const Values& values = Values::data());
  /// Leaves the values in `last_forward` too.
  ChunkValues forward(const HostImage& model);
  /// Expects both directions to be within the plan's promise, for sources at the worst places too.
  void expect_exact();
  /// Expects the same bits, or from a gridder that is not repeatable, the same within rounding.
  void expect_same(const HostImage& image, const HostImage& expected) const;

  /// Samples that fill the image's grid, with |w| up to `max_w`.
  static SampleSet filling(const ImageGeometry& geometry, double max_w, int rows = 100);
  static HostImage random_image(const ImageGeometry& geometry);

  std::unique_ptr<Backend> backend = GetParam().gridder->start(device_options(GetParam().profile));
  SampleSet samples;
  ImagingPlan plan;
  std::unique_ptr<MeasurementOperator> measurement;
  Values last_forward;
};

}  // namespace uvsplat::test
