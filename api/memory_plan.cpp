#include "api/memory_plan.hpp"

#include <fmt/core.h>
#include <malloc.h>

#include "compute/backend/vulkan_backend.hpp"
#include "engine/core/units.hpp"

namespace uvsplat {
namespace {

/// Beside the planes' own: the search image, masks, copies to write, and a convolution's spectra.
constexpr int working_images = 4;
constexpr int convolving_images = 12;
/// Those that pass through the host on their way from a device.
constexpr int travelling_images = 3;
/// The code and buffers of the libraries, and of a driver. No more than a quarter of a budget is
/// set aside for them.
constexpr double program_bytes = 40e6;
constexpr double driver_bytes = 190e6;
/// A gridder's working space on a device, which is counted with the driver.
constexpr double canvas_bytes = 40e6;
/// For each sample, while it is sorted for a device.
constexpr double sorting_bytes = 12;
constexpr double host_sample_bytes = sizeof(Complex) + sizeof(float);

/// Bytes that grow in proportion to the samples in memory.
struct Need {
  double fixed = 0;
  double for_samples = 0;

  double total() const { return fixed + for_samples; }
  /// By what factor the samples may grow.
  double room_in(double bytes) const { return (bytes - fixed) / std::max(for_samples, 1.0); }
};

struct Needs {
  Need host;
  Need device;
};

enum class Holding { none, as_they_are, whole };

double device_budget(const Imaging& imaging, const MemoryBudget& budget) {
  const double all = imaging.backend->memory_bytes();
  return budget.device_bytes > 0 ? std::min(budget.device_bytes, all) : all;
}

Needs needs_of(std::span<const std::unique_ptr<SliceImager>> slices, const MemoryBudget& budget,
               Holding holding) {
  const Imaging& imaging = slices.front()->imaging();
  const auto products = static_cast<double>(slices.front()->products());
  const auto image_bytes = static_cast<double>(sizeof(float) * imaging.geometry.pixels());
  // One slice works while the others rest, and one that streams holds nothing while it rests.
  Need operators;
  double loaded = 0;
  double kept = 0;
  int images = budget.images;
  for (const auto& slice : slices) {
    const MethodPlan& method = slice->method();
    operators.fixed = std::max(operators.fixed, method.bytes - method.resting_bytes);
    const bool streams = slice->slice().cache && holding == Holding::as_they_are;
    const double share = holding == Holding::none ? 0
                         : streams                ? 1
                                   : slice->slice().bytes() / std::max(slice->part_bytes(), 1.0);
    const auto count = [&](double& total, double own) {
      total = streams ? std::max(total, own) : total + share * own;
    };
    count(operators.for_samples, method.resting_bytes);
    count(loaded, slice->part_bytes());
    count(kept, static_cast<double>(slice->part_samples()) * products);
    // A part has images of its own, but is not in memory together with a minor cycle's.
    const int idle = imaging.workload.passes > 1 ? working_images : 0;
    if (streams) images = budget.images - idle + static_cast<int>(products + 1) * imaging.terms;
  }
  auto* vulkan = dynamic_cast<VulkanBackend*>(imaging.backend);
  const double program =
      std::min(program_bytes + (vulkan ? driver_bytes : 0), budget.host_bytes / 4);
  Needs needs{.host = {program + budget.waiting_bytes, loaded},
              .device = {operators.fixed + images * image_bytes, operators.for_samples}};
  // Taylor terms keep the values, and a prediction of them, for one product at a time.
  if (imaging.terms > 1) needs.host.for_samples += 2 * sizeof(Complex) * kept / products;
  if (vulkan) {
    needs.device.fixed -= std::min(operators.fixed, canvas_bytes);
    needs.host.fixed += travelling_images * image_bytes;
    needs.host.for_samples += sorting_bytes * kept;
    if (!vulkan->device().info().software) return needs;
  } else {
    // Its cost model counts the samples too.
    needs.host.for_samples -= host_sample_bytes * kept;
  }
  needs.host.fixed += needs.device.fixed;
  needs.host.for_samples += needs.device.for_samples;
  return needs;
}

/// Empty where all fits.
std::string shortfall(const SliceImagers& slices, const MemoryBudget& budget, Holding holding) {
  const Imaging& imaging = slices.front()->imaging();
  const auto [host, device] = needs_of(slices, budget, holding);
  if (device.total() > device_budget(imaging, budget)) {
    return fmt::format("about {} of memory, and {} {}", format_bytes(device.total()),
                       device_budget(imaging, budget) == budget.device_bytes
                           ? "--device-memory allows"
                           : imaging.backend->device_name() + " has",
                       format_bytes(device_budget(imaging, budget)));
  }
  if (host.total() > budget.host_bytes) {
    return fmt::format("about {} of memory, and --memory allows {}", format_bytes(host.total()),
                       format_bytes(budget.host_bytes));
  }
  return {};
}

[[noreturn]] void refuse(const SliceImagers& slices, std::string_view need) {
  const ImageGeometry& geometry = slices.front()->imaging().geometry;
  throw ResourceError(fmt::format("{} x {} pixels need {}; use a smaller --size{}", geometry.width,
                                  geometry.height, need,
                                  slices.size() > 1 ? ", or join fewer channels" : ""));
}

}  // namespace

int images_held(const ImagingOptions& options, std::size_t slices, bool multiscale) {
  const PlaneOptions& planes = options.planes;
  const auto products = static_cast<int>(options.data.selection.products.size());
  const int means = planes.channels_out > 1 ? (options.deconvolves() ? 3 : 1) * products + 1 : 0;
  // For each plane a beam and its inverse, and then a mask and the copies that they multiply.
  const int beams = options.has_effects() ? (2 * static_cast<int>(slices) + 2) * products + 2 : 0;
  if (!options.deconvolves()) return products + 1 + means + beams;
  // A residual, a model and the best model for each plane, and the PSFs.
  const int in_slice = 3 * products * planes.nterms + 2 * planes.nterms - 1;
  const bool convolves = multiscale || slices > 1 || planes.join_polarizations || planes.nterms > 1;
  return static_cast<int>(slices) * in_slice + means + beams + working_images +
         (convolves ? convolving_images : 0);
}

void check_room_for_pixels(const ImageGeometry& geometry, double budget_bytes) {
  const double least = travelling_images * static_cast<double>(sizeof(float) * geometry.pixels());
  if (least <= budget_bytes) return;
  throw ResourceError(fmt::format(
      "{} x {} pixels need well over {} of memory, and --memory allows {}; use a smaller --size",
      geometry.width, geometry.height, format_bytes(least), format_bytes(budget_bytes)));
}

double check_memory(const SliceImagers& slices, const MemoryBudget& budget) {
  const Imaging& imaging = slices.front()->imaging();
  std::string need = shortfall(slices, budget, Holding::as_they_are);
  const CostModel model = imaging.gridder->cost_model(*imaging.backend, imaging.epsilon);
  for (const auto& slice : slices) {
    if (need.empty() && slice->part_samples() > 0)
      need = oversized_array(slice->method().grid, model, *imaging.backend);
  }
  if (!need.empty()) refuse(slices, need);
  const auto [host, device] = needs_of(slices, budget, Holding::as_they_are);
  return std::max(host.total(), device.total());
}

void check_memory_without_samples(const SliceImagers& slices, MemoryBudget budget) {
  budget.waiting_bytes = 0;
  if (const std::string need = shortfall(slices, budget, Holding::none); !need.empty())
    refuse(slices, need);
}

bool fits_whole(const SliceImagers& slices, const MemoryBudget& budget) {
  return shortfall(slices, budget, Holding::whole).empty();
}

std::size_t stream_to_fit(const SliceImagers& slices, const MemoryBudget& budget,
                          const std::shared_ptr<ScratchFile>& file) {
  // A plan depends on the size of the part, so the size takes a few rounds to settle.
  constexpr int rounds = 4;
  const Imaging& imaging = slices.front()->imaging();
  // Or the C library's heap would keep the arrays of one part beside those of the next.
  mallopt(M_MMAP_THRESHOLD, 1 << 19);
  malloc_trim(0);
  std::size_t parts = 0;
  for (std::size_t i = 0; i < slices.size(); ++i) {
    SliceImager& slice = *slices[i];
    slice.stream(file, light_part_bytes(budget.host_bytes));
    for (int round = 0; slice.part_samples() > 0 && round < rounds; ++round) {
      const auto [host, device] =
          needs_of(std::span(slices).subspan(i, 1), budget, Holding::as_they_are);
      const double room =
          std::min(host.room_in(budget.host_bytes), device.room_in(device_budget(imaging, budget)));
      if (round > 0 && room >= 1) break;
      slice.stream(file, std::max(slice.part_bytes() * room * (round == 0 ? 1 : 0.97), 1.0));
    }
    parts += slice.slice().cache->parts(slice.slice().part_bytes).size();
  }
  return parts;
}

double light_part_bytes(double budget_bytes) {
  return std::min(budget_bytes / 8, 64e6);
}

}  // namespace uvsplat
