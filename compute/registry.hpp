#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "engine/gpu/device.hpp"
#include "engine/ops/deconvolver.hpp"
#include "engine/ops/kernels/plan.hpp"
#include "engine/ops/measurement_operator.hpp"

// Help text, `devices` and the conformance tests all iterate over these lists.

namespace uvsplat {

namespace minor {
class Primitives;
}  // namespace minor

struct GridderEntry {
  std::string_view name;
  std::string_view description;
  double min_epsilon;
  /// Why it cannot run on a Vulkan device; empty when it can. Null where it needs no device.
  std::string (*obstacle)(const gpu::DeviceInfo&);
  /// Throws ResourceError where it cannot run.
  std::unique_ptr<Backend> (*make_backend)(const GridderEntry&, const gpu::DeviceOptions&);
  CostModel (*cost_model)(Backend&, double epsilon);
  std::unique_ptr<MeasurementOperator> (*make_operator)(Backend&, const ImagingPlan&,
                                                        const SampleSet&, const RunContext&);
  /// Whether reruns agree bit for bit. Atomic additions arrive in any order, and so round apart.
  bool repeatable = true;
  /// False for the direct sum, which has no grid or w-planes either: see plan_for.
  bool has_kernel = true;
  bool uses_opengl = false;
  /// For a gridder whose polarisation products share work; otherwise null.
  std::unique_ptr<MeasurementOperator> (*make_shared_operator)(Backend&, const ImagingPlan&,
                                                               std::span<const SampleSet* const>,
                                                               const RunContext&) = nullptr;

  bool uses_vulkan() const { return obstacle != nullptr; }
  bool uses_device() const { return uses_vulkan() || uses_opengl; }
  std::unique_ptr<Backend> start(const gpu::DeviceOptions& options) const {
    return make_backend(*this, options);
  }
};

struct DeconvolverEntry {
  std::string_view name;
  std::string_view description;
  std::unique_ptr<Deconvolver> (*make)(Backend&);
};

/// The default for --gridder. It is no entry, but picks one: see gridder_choice.hpp.
inline constexpr std::string_view automatic_gridder = "auto";

std::span<const GridderEntry> gridders();
/// The first is the default.
std::span<const DeconvolverEntry> deconvolvers();

// These throw a UsageError that lists the names.
const GridderEntry& find_gridder(std::string_view name);
const DeconvolverEntry& find_deconvolver(std::string_view name);

/// The least epsilon that the gridder of this name reaches, or for `auto` that any does.
double min_epsilon_of(std::string_view gridder);

/// Why a gridder will not start on this machine, with the cure; empty when it will.
std::string why_unavailable(const GridderEntry& gridder, const gpu::DeviceOptions& options = {});

/// make_plan, or for a gridder without a kernel the plan that has none. That one is never refused
/// for its w-planes, and any kernel set by hand is a UsageError.
ImagingPlan plan_for(const GridderEntry& gridder, const ImageGeometry& geometry,
                     const SampleExtent& extent, double epsilon, const CostModel& model,
                     const KernelRequest& request = {});

/// What the gridder will do, in a line.
std::string describe(const GridderEntry& gridder, const ImagingPlan& plan);

/// Throws a UsageError with the time that a direct sum would take, if that is more than ten minutes
/// for each image. Other gridders pass.
void refuse_if_absurdly_slow(const GridderEntry& gridder, const ImagingPlan& plan);

/// The steps of a minor cycle, on this back end's images.
std::unique_ptr<minor::Primitives> make_primitives(Backend& backend);
/// As Backend::statistics, of pixels on the host.
ImageStatistics image_statistics(const HostImage& image);

inline constexpr int images_while_cleaning = 8;

/// Says so if the plan's largest array is more than the back end allows; otherwise empty.
std::string oversized_array(const ImagingPlan& plan, const CostModel& model,
                            const Backend& backend);

}  // namespace uvsplat
