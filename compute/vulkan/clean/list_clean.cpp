#include "compute/vulkan/clean/list_clean.hpp"

#include <algorithm>
#include <cstdint>

#include "compute/vulkan/clean/minor_cycle.hpp"
#include "compute/vulkan/vulkan_image.hpp"
#include "shaders/clean/list.h"
#include "spirv/clean.hpp"

namespace uvsplat {
namespace {

/// A software driver cleans a whole list of this many times eight sooner than in several rounds.
constexpr int few_core_invocations = 256;
/// Until the first round has seen the peak, the histogram reaches this far above the floor.
constexpr std::uint32_t first_top_octaves = 8;

static_assert(static_cast<int>(Negatives::skip) == glsl::negatives_skip &&
              static_cast<int>(Negatives::stop) == glsl::negatives_stop);

gpu::Buffer stacked(gpu::Device& device, std::span<const Image* const> images) {
  const std::size_t bytes = on_device(*images.front()).buffer().bytes();
  gpu::Buffer stack(device, bytes * images.size());
  for (std::size_t i = 0; i < images.size(); ++i)
    device.commands().copy(on_device(*images[i]).buffer().whole(), stack.range(i * bytes, bytes));
  return stack;
}

ActiveLayout layout_for(const gpu::Device& device, int planes) {
  ActiveLayout layout(device);
  if (has_few_cores(device) && device.limits().workgroup_invocations >= few_core_invocations)
    layout.invocations = few_core_invocations;
  layout.per_invocation = std::clamp(glsl::max_held_residuals / planes, 1, layout.per_invocation);
  return layout;
}

/// Bounds the iterations of list_iterate.comp's loops, as if none were unrolled.
int round_components(const minor::ListProblem& problem, const ActiveLayout& layout) {
  constexpr int to_choose_active = 4000;
  const std::int64_t planes = problem.planes();
  const std::int64_t each =
      (layout.per_invocation + 3) * (planes * ((problem.taylor ? problem.members : 1) + 2) +
                                     std::int64_t{problem.peak_rows()} * problem.products *
                                         ((problem.diagonal ? 1 : problem.members) + 2)) +
      (planes / layout.invocations + 2) * (problem.members + 2) + 20;
  // Loading the residuals takes less than one component does.
  return static_cast<int>(
      std::max<std::int64_t>((max_loop_iterations - to_choose_active) / each - 1, 1));
}

}  // namespace

gpu::Buffer upload_places(gpu::Device& device, std::span<const minor::Place> places,
                          std::span<const float> numbers) {
  std::vector<float> texels;
  for (std::size_t i = 0; i < places.size(); ++i) {
    texels.insert(texels.end(), {static_cast<float>(places[i].x), static_cast<float>(places[i].y),
                                 numbers[i], 0});
  }
  return gpu::upload<float>(device, texels);
}

minor::ListResult clean_list(gpu::Device& device, const minor::ListProblem& problem,
                             const RunContext& context) {
  const int planes = problem.planes();
  const ActiveLayout layout = layout_for(device, planes);
  const VulkanImage& psf = on_device(*problem.psfs.front());
  glsl::ListParameters parameters{.max_components = problem.max_components,
                                  .round_components = round_components(problem, layout),
                                  .size = static_cast<int>(problem.places.size()),
                                  .psf_width = psf.geometry().width,
                                  .psf_height = psf.geometry().height,
                                  .psf_pitch = psf.pitch(),
                                  .shown = static_cast<int>(problem.to_flux.size())};
  parameters.peaks = parameters.shown + planes;
  parameters.log = parameters.peaks + parameters.size;
  parameters.spilled = parameters.log + parameters.round_components * (2 + planes);
  MinorCycle cycle(device,
                   parameters.spilled + planes * layout.invocations * layout.per_invocation);
  const std::uint32_t floor = magnitude_above(problem.floor);
  cycle.resume({.floor_magnitude = floor,
                .top_magnitude = floor + first_top_octaves * glsl::octave,
                .candidates = parameters.size});

  gpu::Commands& commands = device.commands();
  const gpu::Buffer to_flux = gpu::upload<float>(device, problem.to_flux);
  commands.copy(to_flux.whole(), cycle.numbers(problem.to_flux.size()));
  const gpu::Buffer to_peak = gpu::upload<float>(device, problem.to_peak);
  const gpu::Buffer values = gpu::upload<float>(device, problem.values);
  const gpu::Buffer places = upload_places(device, problem.places, problem.weights);
  const gpu::Buffer stack = problem.psfs.size() > 1 ? stacked(device, problem.psfs) : gpu::Buffer();
  const gpu::Buffer fluxes(device, values.bytes());
  commands.fill(fluxes.whole());

  const gpu::Bindings to_update{cycle.binding(), values.whole(),
                                (stack ? stack : psf.buffer()).whole(),
                                gpu::TexelRange{places.whole(), gpu::TexelFormat::rgba32f},
                                gpu::TexelRange{to_peak.whole(), gpu::TexelFormat::r32f}};
  gpu::Bindings to_iterate = to_update;
  to_iterate.emplace_back(fluxes.whole());
  const std::vector<int> products = problem.searched_products();
  std::int32_t searched = 0;
  for (const int product : products) searched |= 1 << product;
  const gpu::Shader iterate =
      layout.specialize({embedded::clean_list_iterate_comp,
                         {static_cast<std::int32_t>(problem.negatives), problem.members,
                          problem.products, problem.peak_rows(), problem.taylor ? 1 : 0,
                          problem.diagonal ? 1 : 0, searched, products.front()}});
  cycle.run([&] {
    context.check_stop();
    commands.dispatch({embedded::clean_list_update_comp, iterate.constants}, to_update, parameters,
                      {gpu::groups_for(parameters.size, glsl::list_invocations)});
    commands.dispatch(iterate, to_iterate, parameters, {});
  });
  minor::ListResult result{cycle.state().components, cycle.state().status == glsl::status_diverged,
                           std::vector<float>(problem.values.size())};
  fluxes.read(std::span(result.fluxes));
  return result;
}

}  // namespace uvsplat
