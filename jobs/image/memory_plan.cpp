#include "jobs/image/memory_plan.hpp"

#include <fmt/core.h>

#include "compute/vulkan_limit.hpp"
#include "engine/core/host_memory.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "engine/gpu/memory.hpp"
#include "jobs/options/clean_controls.hpp"

namespace uvsplat {
namespace {

/// Beside the planes' own: the search image, masks, copies to write, and a convolution's spectra.
constexpr int working_images = 4;
constexpr int convolving_images = 12;
/// Those that pass through the host on their way from a device.
constexpr int travelling_images = 3;
/// Beside the base: Mesa's software drivers with their compiler, and Open MPI.
constexpr double driver_bytes = 205e6;
constexpr double mpi_bytes = 10e6;
/// `auto` starts a driver only if it leaves this much.
constexpr double min_spare_beside_driver = 100e6;
/// A gridder's working space on a device, which is counted with the driver.
constexpr double canvas_bytes = 40e6;
/// For each sample while it is sorted for a device, and each byte of the rows' labels.
constexpr double sorting_bytes = 12;
constexpr double sorting_share_of_rows = 0.5;
/// For each sample of each product, and once more: at worst, what plain w-stacking takes for a PSF.
constexpr double psf_sample_bytes = 16;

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

double device_budget(const Backend& backend, const MemoryBudget& budget) {
  const double all = backend.memory_bytes();
  return budget.device_bytes > 0 ? std::min(budget.device_bytes, all) : all;
}

double bytes_of_image(const ImageGeometry& geometry) {
  return static_cast<double>(sizeof(float) * geometry.pixels());
}

/// What a back end's operators and images take from the host and from the device.
Needs needs_on(Backend& backend, Need operators, int images, double image_bytes) {
  Needs needs{.device = {operators.fixed + images * image_bytes, operators.for_samples}};
  if (backend.gpu_device()) {
    needs.device.fixed -= std::min(operators.fixed, canvas_bytes);
    needs.host.fixed = travelling_images * image_bytes;
    if (!gpu::uses_host_memory(backend.gpu_device()->info())) return needs;
  }
  needs.host = {needs.host.fixed + needs.device.fixed, needs.device.for_samples};
  return needs;
}

Needs needs_of(std::span<const std::unique_ptr<SliceImager>> slices, const MemoryBudget& budget,
               Holding holding) {
  const Imaging& imaging = slices.front()->imaging();
  const auto products = static_cast<double>(slices.front()->products());
  // One slice works while the others rest, and one that streams holds nothing while it rests.
  Need operators;
  double working = 0;
  double loaded = 0;
  double kept = 0;
  int images = budget.images;
  for (const auto& slice : slices) {
    const MethodPlan& method = slice->method();
    operators.fixed = std::max(operators.fixed, method.fixed_bytes());
    const bool streams = slice->slice().cache && holding == Holding::as_they_are;
    const double share = holding == Holding::none ? 0
                         : streams                ? 1
                                   : slice->slice().bytes() / std::max(slice->part_bytes(), 1.0);
    const auto count = [&](double& total, double own) {
      total = streams ? std::max(total, own) : total + share * own;
    };
    const auto samples = static_cast<double>(slice->part_samples());
    const double for_psfs = imaging.effects ? psf_sample_bytes * (products + 1) * samples : 0;
    working = std::max(working,
                       share * std::max(method.sample_work_bytes, for_psfs - method.resting_bytes));
    count(operators.for_samples, method.resting_bytes);
    count(loaded, slice->part_bytes());
    count(kept, samples * products);
    // A part has images of its own, but is not in memory together with a minor cycle's.
    const int idle = imaging.workload.passes > 1 ? working_images : 0;
    const int of_part = std::min(static_cast<int>(products + 1) * imaging.terms, budget.images);
    if (streams) images = budget.images - idle + of_part;
  }
  // Taylor terms keep a prediction for each term, and their sum or weights, one product at a time.
  const double for_terms =
      imaging.terms > 1 ? imaging.terms * sizeof(Complex) * kept / products : 0;
  const WMethod w = slices.front()->method().w;
  const bool stacks_on_device = imaging.gridder->uses_vulkan() && !imaging.effects &&
                                (w == WMethod::stacking || w == WMethod::none);
  operators.for_samples += working + (stacks_on_device ? for_terms : 0);
  Needs needs = needs_on(*imaging.backend, operators, images, bytes_of_image(imaging.geometry));
  needs.host.fixed += budget.program_bytes + budget.waiting_bytes;
  needs.host.for_samples += loaded;
  if (!stacks_on_device) needs.host.for_samples += for_terms;
  if (imaging.gridder->uses_device()) {
    needs.host.for_samples +=
        sorting_bytes * kept + sorting_share_of_rows * (loaded - stored_sample_bytes * kept);
  }
  return needs;
}

/// Empty where all fits.
std::string shortfall(const SliceImagers& slices, const MemoryBudget& budget, Holding holding) {
  const Imaging& imaging = slices.front()->imaging();
  const auto [host, device] = needs_of(slices, budget, holding);
  if (device.total() > device_budget(*imaging.backend, budget)) {
    return fmt::format("about {} of memory, and {} {}", format_bytes(device.total()),
                       device_budget(*imaging.backend, budget) == budget.device_bytes
                           ? "--device-memory allows"
                           : imaging.backend->device_name() + " has",
                       format_bytes(device_budget(*imaging.backend, budget)));
  }
  if (host.total() > budget.host_bytes) {
    return fmt::format("about {} of memory, and --memory allows {}", format_bytes(host.total()),
                       format_bytes(budget.host_bytes));
  }
  return {};
}

[[noreturn]] void refuse(const SliceImagers& slices, std::string_view need) {
  const Imaging& imaging = slices.front()->imaging();
  const WMethod named = imaging.method.w;
  const bool may_be_large = named == WMethod::projection || named == WMethod::idg ||
                            imaging.method.beam == BeamMethod::projection;
  throw ResourceError(fmt::format(
      "{} x {} pixels need {}; use a smaller --size{}{}", imaging.geometry.width,
      imaging.geometry.height, need, slices.size() > 1 ? ", or join fewer channels" : "",
      may_be_large ? ", or leave out --w-method and --beam-method" : ""));
}

bool loads_driver(std::string_view name, const gpu::DeviceOptions& device) {
  if (lower_case(name) == automatic_gridder)
    return !device.selector.empty() || gpu::may_have_hardware();
  return find_gridder(name).uses_device();
}

/// The grid of doubles that weighting counts the samples in, over half of the uv plane. It is
/// freed before the first image is made.
double density_grid_bytes(const Weighting& weighting, const ImageGeometry& geometry,
                          const SampleExtent& extent) {
  if (weighting.scheme == WeightScheme::natural) return 0;
  const auto cells = [&](double wavelengths, int side) {
    return std::min(wavelengths * geometry.scale_rad, 0.5) * weighting.padding * side;
  };
  const double copies = weighting.cell_rules ? 2 : 1;
  return copies * sizeof(double) * 2 * cells(extent.max_u, geometry.width) *
         cells(extent.max_v, geometry.height);
}

}  // namespace

int images_held(const ImagingOptions& options, std::size_t slices, bool multiscale) {
  const PlaneOptions& planes = options.planes;
  const auto products = static_cast<int>(options.data.selection.products.size());
  const int means = planes.channels_out > 1 ? (options.deconvolves() ? 3 : 1) * products + 1 : 0;
  // For each plane a beam, its inverse and its moments, and then a mask and the copies that they
  // multiply.
  const int beams = options.has_beam_image()
                        ? (2 * planes.nterms * static_cast<int>(slices) + 2) * products + 2
                        : 0;
  if (!options.deconvolves()) {
    const int floats_in_pixel = options.epsilon < min_single_epsilon ? 2 : 1;
    // A blank plane is written from a copy, which takes the place of any PSF.
    const int extra = options.makes_psf() || options.has_planes() ? 1 : 0;
    return (products + extra) * floats_in_pixel + means + beams;
  }
  // A residual, a model and the best model for each plane, and the PSFs.
  const int in_slice = 3 * products * planes.nterms + 2 * planes.nterms - 1;
  const bool convolves = multiscale || slices > 1 || planes.joins_products() || planes.nterms > 1 ||
                         keeps_residuals(options);
  const int polarised = options.makes_polarised_images() ? 3 : 0;
  return static_cast<int>(slices) * in_slice + polarised + means + beams + working_images +
         (convolves ? convolving_images : 0) + images_for_clean_controls(options, slices);
}

int images_for_trials(const ImagingOptions& options, std::size_t slices) {
  const PlaneOptions& planes = options.planes;
  const auto products =
      static_cast<int>(planes.joins_products() ? options.data.selection.products.size() : 1);
  return static_cast<int>(slices) * (4 * products * planes.nterms + 2 * planes.nterms - 1) + 2;
}

MemoryBudget start_budget(double host_bytes, std::string& gridder, const gpu::DeviceOptions& device,
                          int ranks, const RunContext& context) {
  MemoryBudget budget{.host_bytes = host_bytes};
  if (ranks > 1) budget.program_bytes += mpi_bytes;
  bool with_driver = loads_driver(gridder, device);
  if (with_driver && lower_case(gridder) == automatic_gridder && device.selector.empty() &&
      budget.spare_bytes() < driver_bytes + min_spare_beside_driver) {
    context.notice("Chose --gridder cpu: a GPU's driver would leave too little of the memory");
    gridder = "cpu";
    with_driver = false;
  }
  if (with_driver) budget.program_bytes += driver_bytes;
  if (budget.spare_bytes() > 0) return budget;
  throw ResourceError(
      fmt::format("the program takes {} to start{}, and --memory allows {}; allow more{}",
                  format_bytes(budget.program_bytes), with_driver ? " with a GPU's driver" : "",
                  format_bytes(host_bytes), with_driver ? ", or use --gridder cpu" : ""));
}

void check_room_for_pixels(const ImagingOptions& options, const ImageGeometry& geometry,
                           const MemoryBudget& budget, const SampleExtent& extent) {
  if (!fits_vulkan(geometry) && lower_case(options.gridder) != automatic_gridder &&
      find_gridder(options.gridder).uses_vulkan()) {
    throw ResourceError(fmt::format("{} x {} pixels need {}; use --gridder cpu", geometry.width,
                                    geometry.height, beyond_vulkan));
  }
  const bool joins = options.planes.join_channels && options.deconvolves();
  int on_host = images_held(options, joins ? options.planes.channels_out : 1,
                            options.clean.multiscale.enabled);
  if (loads_driver(options.gridder, options.device) && fits_vulkan(geometry))
    on_host = std::min(on_host, travelling_images);
  const double bytes =
      budget.program_bytes + std::max(on_host * bytes_of_image(geometry),
                                      density_grid_bytes(options.weighting, geometry, extent));
  if (bytes <= budget.host_bytes) return;
  throw ResourceError(fmt::format(
      "{} x {} pixels need well over {} of memory, and --memory allows {}; use a smaller --size{}",
      geometry.width, geometry.height, format_bytes(bytes), format_bytes(budget.host_bytes),
      joins ? ", or join fewer channels" : ""));
}

double room_for_grids(Backend& backend, const ImageGeometry& geometry, const MemoryBudget& budget) {
  // Whatever is beyond the canvas counts in full.
  const auto [host, device] =
      needs_on(backend, {canvas_bytes, 1}, budget.images, bytes_of_image(geometry));
  const double on_device = device_budget(backend, budget) - device.fixed;
  const bool shares_host = host.for_samples > 0;
  return canvas_bytes +
         (shares_host ? std::min(on_device, budget.spare_bytes() - host.fixed) : on_device);
}

double fixed_bytes_on_host(Backend& backend, const ImageGeometry& geometry, double bytes) {
  return needs_on(backend, {bytes, 0}, 0, bytes_of_image(geometry)).host.fixed;
}

double check_memory(const SliceImagers& slices, const MemoryBudget& budget) {
  const Imaging& imaging = slices.front()->imaging();
  std::string need = shortfall(slices, budget, Holding::as_they_are);
  const CostModel model = imaging.gridder->cost_model(*imaging.backend, imaging.epsilon);
  for (const auto& slice : slices) {
    if (need.empty() && slice->part_samples() > 0)
      need = oversized_array(slice->method(), imaging.geometry, model, *imaging.backend);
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

bool leaves_room_for_samples(const SliceImagers& slices, const MemoryBudget& budget) {
  MemoryBudget rest = budget;
  rest.host_bytes -= budget.spare_bytes() / 3;
  rest.device_bytes = 2 * device_budget(*slices.front()->imaging().backend, budget) / 3;
  return fits_whole(slices, budget) || shortfall(slices, rest, Holding::none).empty();
}

bool fits_whole(const SliceImagers& slices, const MemoryBudget& budget) {
  return shortfall(slices, budget, Holding::whole).empty();
}

std::size_t stream_to_fit(const SliceImagers& slices, const MemoryBudget& budget,
                          const std::shared_ptr<ScratchFile>& file) {
  // A plan depends on the size of the part, so the size may take some rounds to settle.
  constexpr int rounds = 16;
  const Imaging& imaging = slices.front()->imaging();
  return_freed_memory();
  std::size_t parts = 0;
  for (std::size_t i = 0; i < slices.size(); ++i) {
    SliceImager& slice = *slices[i];
    slice.stream(file, light_part_bytes(budget));
    for (int round = 0; slice.part_samples() > 0 && round < rounds; ++round) {
      const auto [host, device] =
          needs_of(std::span(slices).subspan(i, 1), budget, Holding::as_they_are);
      const double room = std::min(host.room_in(budget.host_bytes),
                                   device.room_in(device_budget(*imaging.backend, budget)));
      if (round > 0 && room >= 1) break;
      slice.stream(file, std::max(slice.part_bytes() * room * (round == 0 ? 1 : 0.97), 1.0));
    }
    parts += slice.slice().cache->parts(slice.slice().part_bytes).size();
  }
  return_freed_memory();
  return parts;
}

double light_part_bytes(const MemoryBudget& budget) {
  return std::min(budget.spare_bytes() / 8, 64e6);
}

}  // namespace uvsplat
