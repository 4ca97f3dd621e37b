#include "compute/nufft/nufft.hpp"

#include <new>

#include <fmt/core.h>

#include "compute/nufft/nufft_choice.hpp"
#include "compute/nufft/plan.hpp"
#include "engine/core/error.hpp"
#include "engine/core/parallel.hpp"

namespace uvsplat {

struct Nufft::State {
  std::vector<int> shape;
  int threads = 0;
  NufftChoice choice;
  std::size_t points = 0;

  /// Calls work(first pixel, first value, context) for each member of a batch.
  template <class Work>
  void for_each_member(std::size_t all_pixels, std::size_t all_values, const std::stop_token& stop,
                       Work work) {
    const auto pixels = static_cast<std::size_t>(nufft::volume(shape));
    if (all_pixels % pixels != 0) {
      throw UsageError(fmt::format("images has {} numbers, which are not whole images of {}",
                                   all_pixels, nufft::describe(shape)));
    }
    const std::size_t batch = all_pixels / pixels;
    if (all_values != batch * points) {
      throw UsageError(fmt::format("values has {} numbers, but needs {}: {} for each of {} images",
                                   all_values, batch * points, points, batch));
    }
    const ThreadLimit limit(threads);
    Observer silent;
    const RunContext context(silent, stop);
    for (std::size_t i = 0; i < batch; ++i) {
      context.check_stop();
      try {
        work(i * pixels, i * points, context);
      } catch (const DeviceError& error) {
        if (!choice.fall_back) throw;
        choice = choice.fall_back(error);
        work(i * pixels, i * points, context);
      }
    }
  }
};

Nufft::Nufft(std::span<const double> points, std::vector<int> shape, const NufftOptions& options)
    : state_(std::make_unique<State>(State{std::move(shape), options.threads})) {
  if (options.threads < 0)
    throw UsageError(fmt::format("threads must be 0 or more, not {}", options.threads));
  const ThreadLimit limit(options.threads);
  try {
    state_->choice = start_nufft(points, state_->shape, options, {options.device});
  } catch (const std::bad_alloc&) {
    throw ResourceError(fmt::format(
        "there is not enough free memory for shape {} and {} coordinates; use a smaller shape",
        nufft::describe(state_->shape), points.size()));
  }
  state_->points = points.size() / state_->shape.size();
}

Nufft::Nufft(Nufft&& other) noexcept = default;
Nufft& Nufft::operator=(Nufft&& other) noexcept = default;
Nufft::~Nufft() = default;

const std::vector<int>& Nufft::shape() const {
  return state_->shape;
}

std::size_t Nufft::points() const {
  return state_->points;
}

std::string Nufft::describe() const {
  return state_->choice.description;
}

void Nufft::forward(std::span<const Complex> images, std::span<Complex> values,
                    const std::stop_token& stop) {
  state_->for_each_member(images.size(), values.size(), stop,
                          [&](std::size_t pixel, std::size_t value, const RunContext& context) {
                            state_->choice.transform->forward(images.data() + pixel,
                                                              values.data() + value, context);
                          });
}

void Nufft::adjoint(std::span<const Complex> values, std::span<Complex> images,
                    const std::stop_token& stop) {
  state_->for_each_member(images.size(), values.size(), stop,
                          [&](std::size_t pixel, std::size_t value, const RunContext& context) {
                            state_->choice.transform->adjoint(values.data() + value,
                                                              images.data() + pixel, context);
                          });
}

}  // namespace uvsplat
