#include "compute/nufft/nufft_choice.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/core.h>

#include "compute/gridder_choice.hpp"
#include "compute/gridders/gridders.hpp"
#include "compute/nufft/cpu_nufft.hpp"
#include "compute/nufft/device_nufft.hpp"
#include "engine/core/error.hpp"
#include "engine/core/host_memory.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/text.hpp"
#include "engine/raster/raster_gridder.hpp"

namespace uvsplat {
namespace {

struct LayeredGridder {
  std::string_view name;
  nufft::MakeGridder make;
};

/// The gridders that leave their planes in a Vulkan device's buffers, and need no baselines.
constexpr auto layered_gridders = std::to_array<LayeredGridder>({{"raster", make_raster_gridder},
                                                                 {"atomic", make_atomic_gridder},
                                                                 {"binned", make_binned_gridder},
                                                                 {"gather", make_gather_gridder}});

const LayeredGridder* find_layered(std::string_view name) {
  const auto* found = std::ranges::find(layered_gridders, name, &LayeredGridder::name);
  return found == layered_gridders.end() ? nullptr : found;
}

void check_shape(const std::vector<int>& shape) {
  if (shape.size() != 2 && shape.size() != 3)
    throw UsageError(fmt::format("shape must have 2 or 3 sides, not {}", shape.size()));
  const auto [min, max] = std::ranges::minmax(shape);
  const double bytes = sizeof(Complex) * nufft::volume(shape);
  const auto memory = static_cast<double>(host_memory_bytes());
  if (min > 0 && bytes > memory) {
    throw ResourceError(
        fmt::format("an image of shape {} needs {}, and this machine has {}; use a smaller shape",
                    nufft::describe(shape), format_bytes(bytes), format_bytes(memory)));
  }
  if (min < 1 || max > max_image_side) {
    throw UsageError(fmt::format("shape is {}, but each side must be from 1 to {}",
                                 nufft::describe(shape), max_image_side));
  }
}

void check_points(std::span<const double> points, std::size_t axes) {
  if (points.size() % axes != 0) {
    throw UsageError(fmt::format("points has {} numbers, but needs {} for each point, as shape has",
                                 points.size(), axes));
  }
  constexpr std::size_t max_points = std::numeric_limits<std::uint32_t>::max();
  if (points.size() / axes > max_points) {
    throw ResourceError(fmt::format("points has {} points, and one transform takes {}; split them",
                                    points.size() / axes, max_points));
  }
  constexpr std::size_t block = 1 << 18;
  std::vector<std::size_t> first_bad(points.size() / block + 1, points.size());
  parallel_blocks(points.size(), block, [&](std::size_t first, std::size_t end) {
    std::size_t i = first;
    while (i < end && std::isfinite(points[i])) ++i;
    if (i < end) first_bad[first / block] = i;
  });
  if (const std::size_t bad = std::ranges::min(first_bad); bad < points.size()) {
    throw UsageError(fmt::format("points must be finite, but coordinate {} of point {} is {}",
                                 bad % axes, bad / axes, points[bad]));
  }
}

void check_options(const NufftOptions& options) {
  const std::string gridder = lower_case(options.gridder);
  const bool layered = find_layered(gridder) != nullptr;
  if (!layered && gridder != automatic_gridder && gridder != "cpu") {
    std::string names;
    for (const LayeredGridder& entry : layered_gridders) names += fmt::format("{}, ", entry.name);
    throw UsageError(
        fmt::format("gridder must be {}cpu or auto, not '{}'", names, printable(options.gridder)));
  }
  const double min = layered ? min_single_epsilon : nufft::min_cpu_epsilon;
  const auto within = [](double value, double low, double high) {
    return value >= low && value <= high;
  };
  if (!within(options.epsilon, min, max_epsilon)) {
    throw UsageError(fmt::format("epsilon must be from {:g} to {:g} with gridder {}, not {:g}", min,
                                 max_epsilon, options.gridder, options.epsilon));
  }
  if (options.padding != 0 && !within(options.padding, 1, max_padding)) {
    throw UsageError(
        fmt::format("padding must be from 1 to {:g}, not {:g}", max_padding, options.padding));
  }
}

NufftChoice on_cpu(const nufft::Request& request, std::span<const double> points) {
  const nufft::CpuPlan plan = nufft::plan_for_cpu(request);
  nufft::check_reached(plan);
  const auto memory = static_cast<double>(host_memory_bytes());
  if (plan.bytes() > memory) {
    throw ResourceError(fmt::format(
        "a grid of {} cells needs {}, and this machine has {}; use a smaller shape or padding",
        nufft::describe(plan.grid), format_bytes(plan.bytes()), format_bytes(memory)));
  }
  return {nufft::make_cpu_transform(plan, points),
          fmt::format("cpu{}: {}", plan.in_doubles ? " in double precision" : "", describe(plan))};
}

NufftChoice after_fault(const nufft::Request& request, std::span<const double> points,
                        const std::string& cause) {
  NufftChoice choice = on_cpu(request, points);
  choice.description += "; " + cause;
  return choice;
}

/// For `auto` it makes no transform where the device would miss the epsilon.
NufftChoice on_vulkan(GridderChoice choice, const nufft::Request& request,
                      std::span<const double> points) {
  std::unique_ptr<VulkanBackend> backend(&dynamic_cast<VulkanBackend&>(*choice.backend.release()));
  const CostModel model = choice.gridder->cost_model(*backend, request.epsilon);
  const nufft::Plan plan = nufft::plan_for_device(request, model);
  if (choice.may_fall_back() && plan.corner_error > request.epsilon) return {};
  nufft::check_reached(plan);
  if (const std::string need = nufft::device_shortfall(plan, model, *backend); !need.empty()) {
    throw DeviceError(
        fmt::format("a grid of {} cells needs {}; use a smaller shape or padding, or gridder cpu",
                    nufft::describe(plan.grid), need));
  }
  const std::string_view name = choice.gridder->name;
  std::string description =
      fmt::format("{} on {}: {}", name, backend->device_name(), describe(plan));
  return {nufft::make_device_transform(std::move(backend), find_layered(name)->make, plan, points),
          std::move(description)};
}

/// One transform each way. A volume counts as its planes, of which a point touches about six.
JobOutline outline_of(const nufft::Request& request) {
  const auto [depth, height, width] = nufft::as_triple(request.shape);
  JobOutline job{{width, height, 1e-6}, request.epsilon};
  job.extent = filling_extent(job.geometry, request.points * std::min(depth, 6) / depth);
  job.operators = depth;
  job.passes = 2;
  return job;
}

}  // namespace

NufftChoice start_nufft(std::span<const double> points, const std::vector<int>& shape,
                        const NufftOptions& options, const gpu::DeviceOptions& device) {
  check_shape(shape);
  check_options(options);
  check_points(points, shape.size());
  nufft::Request request{.shape = shape,
                         .points = points.size() / shape.size(),
                         .epsilon = options.epsilon,
                         .padding = options.padding};
  if (!options.kernel.empty()) request.kernel = parse_kernel_shape(options.kernel);
  GridderChoice choice = start_gridder(options.gridder, device, options.epsilon);
  reconsider(choice, outline_of(request), device, {});
  if (choice.fell_back) return after_fault(request, points, choice.reason);
  // Without points there is nothing to give a device.
  if (!choice.gridder->uses_vulkan() || points.empty()) return on_cpu(request, points);
  if (!choice.may_fall_back()) return on_vulkan(std::move(choice), request, points);
  try {
    NufftChoice made = on_vulkan(std::move(choice), request, points);
    if (!made.transform) return on_cpu(request, points);
    made.fall_back = [request,
                      kept = std::vector(points.begin(), points.end())](const DeviceError& error) {
      return after_fault(request, kept, error.cause());
    };
    return made;
  } catch (const DeviceError& error) {
    return after_fault(request, points, error.cause());
  }
}

}  // namespace uvsplat
