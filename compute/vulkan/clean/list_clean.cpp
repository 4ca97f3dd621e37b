#include "compute/vulkan/clean/list_clean.hpp"

#include <algorithm>
#include <limits>

#include "compute/vulkan/clean/minor_cycle.hpp"
#include "compute/vulkan/vulkan_image.hpp"
#include "shaders/clean/list.h"
#include "spirv/clean.hpp"

namespace uvsplat {
namespace {

/// Batches grow, since what is left of one after the last component is wasted.
constexpr int first_list_batch = 16;
constexpr int largest_list_batch = 128;

static_assert(minor::max_listed <= glsl::max_list_groups * glsl::list_invocations);
static_assert(static_cast<int>(Negatives::skip) == glsl::negatives_skip &&
              static_cast<int>(Negatives::stop) == glsl::negatives_stop);

gpu::Buffer stacked(gpu::Device& device, std::span<const Image* const> images) {
  const std::size_t bytes = on_device(*images.front()).buffer().bytes();
  gpu::Buffer stack(device, bytes * images.size());
  for (std::size_t i = 0; i < images.size(); ++i)
    device.commands().copy(on_device(*images[i]).buffer().whole(), stack.range(i * bytes, bytes));
  return stack;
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

/// Each iteration is two dispatches: one subtracts and searches, and one picks the next component.
minor::ListResult clean_list(gpu::Device& device, const minor::ListProblem& problem,
                             const RunContext& context) {
  gpu::Commands& commands = device.commands();
  glsl::MinorState state{.lowest_peak = std::numeric_limits<float>::max()};
  gpu::Buffer progress(device, sizeof state + sizeof(int) +
                                   sizeof(glsl::Peak) * glsl::max_list_groups +
                                   sizeof(float) * problem.planes());
  progress.write<glsl::MinorState>(std::span(&state, 1));
  std::vector<float> elements = problem.to_peak;
  elements.insert(elements.end(), problem.to_flux.begin(), problem.to_flux.end());
  const gpu::Buffer matrices = gpu::upload<float>(device, elements);
  const gpu::Buffer values = gpu::upload<float>(device, problem.values);
  const gpu::Buffer places = upload_places(device, problem.places, problem.weights);
  const gpu::Buffer psfs = stacked(device, problem.psfs);
  const gpu::Buffer fluxes(device, values.bytes());
  commands.fill(fluxes.whole());

  const VulkanImage& psf = on_device(*problem.psfs.front());
  const glsl::ListParameters parameters{
      {.floor_magnitude = magnitude_above(problem.floor), .max_components = problem.max_components},
      static_cast<int>(problem.places.size()),
      psf.geometry().width,
      psf.geometry().height,
      psf.pitch()};
  const std::vector<std::int32_t> constants{problem.members, problem.products, problem.peak_rows(),
                                            problem.taylor ? 1 : 0,
                                            static_cast<std::int32_t>(problem.negatives)};
  for (int batch = first_list_batch; state.status == glsl::status_running;
       batch = std::min(2 * batch, largest_list_batch)) {
    context.check_stop();
    for (int i = 0; i < batch && i <= problem.max_components - state.components; ++i) {
      commands.dispatch({embedded::clean_list_update_comp, constants},
                        {progress.whole(), values.whole(), matrices.whole(), psfs.whole(),
                         gpu::TexelRange{places.whole(), gpu::TexelFormat::rgba32f}},
                        parameters, {gpu::groups_for(parameters.size, glsl::list_invocations)});
      commands.dispatch({embedded::clean_list_pick_comp, constants},
                        {progress.whole(), values.whole(), matrices.whole(), fluxes.whole()},
                        parameters, {});
    }
    progress.read(std::span(&state, 1));
  }
  minor::ListResult result{state.components, state.status == glsl::status_diverged,
                           std::vector<float>(problem.values.size())};
  fluxes.read(std::span(result.fluxes));
  return result;
}

}  // namespace uvsplat
