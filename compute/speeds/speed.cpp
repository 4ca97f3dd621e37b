#include "compute/speeds/speed.hpp"

#include <algorithm>
#include <array>
#include <chrono>

#include "compute/methods/method_choice.hpp"
#include "compute/speeds/test_field.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/system.hpp"

namespace uvsplat {
namespace {

// A fast device needs much work to show its speed, and a slow one would take too long over that.
using Sizes = std::array<TestField, 3>;
constexpr Sizes sample_fields{
    {{128, 128, 1 << 17, 0.1}, {256, 256, 1 << 19, 0.1}, {512, 512, 1 << 21, 0.1}}};
constexpr Sizes grid_fields{
    {{512, 512, 1 << 13, 0.3}, {1024, 1024, 1 << 13, 0.3}, {2048, 2048, 1 << 13, 0.3}}};
constexpr double long_enough_s = 0.025;

class LapClock {
 public:
  /// The seconds since the last call.
  double lap() {
    const auto before = std::exchange(last_, std::chrono::steady_clock::now());
    return std::chrono::duration<double>(last_ - before).count();
  }

 private:
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

/// The seconds of a short job: a dirty image, a major cycle and a download.
struct JobTimes {
  TestField field;
  PassCost cost;
  double dirty = 0;  ///< With making the operator.
  double pass = 0;
  double download = 0;

  double total() const { return dirty + 2 * pass + download; }
  void keep_min(const JobTimes& other) {
    dirty = std::min(dirty, other.dirty);
    pass = std::min(pass, other.pass);
    download = std::min(download, other.download);
  }
};

JobTimes time_job(const GridderEntry& gridder, Backend& backend, const TestField& field,
                  const RunContext& context) {
  const SampleSet samples = field.observe();
  OperatorRequest request{&gridder, &backend, field.geometry(), 1e-4};
  request.extent = measure_extent(samples);
  // A job's cost is told from its extent alone, so this one's is too.
  JobTimes times{field, cost_of_pass(choose_method(request))};
  request.samples = {&samples};
  const MethodPlan method = choose_method(request);
  const auto dirty = backend.make_image(request.geometry);
  const auto residual = backend.make_image(request.geometry);
  LapClock clock;
  const auto lap_after = [&](const Image& image) {
    backend.pixel(image, 0, 0);  // It waits for the device.
    context.check_stop();
    return clock.lap();
  };
  const auto measurement = method.make(context);
  measurement->adjoint(Values::data(), *dirty, context);
  times.dirty = lap_after(*dirty);
  measurement->adjoint(Values::data() - measurement->forward(*dirty, context), *residual, context);
  times.pass = lap_after(*residual) / 2;
  HostImage copy;
  backend.view(*residual, copy);
  times.download = clock.lap();
  return times;
}

/// The best of a few runs, at the first size that takes long enough. The first builds pipelines.
JobTimes time_growing(const GridderEntry& gridder, Backend& backend, const Sizes& sizes,
                      const RunContext& context) {
  JobTimes best;
  for (const TestField& field : sizes) {
    best = time_job(gridder, backend, field, context);
    best.keep_min(time_job(gridder, backend, field, context));
    if (best.pass >= long_enough_s) break;
  }
  if (best.pass < 2 * long_enough_s) best.keep_min(time_job(gridder, backend, best.field, context));
  return best;
}

/// The two rates that give both jobs' times. Noise must not make either part seem free.
Speed fit_rates(const JobTimes& crowded, const JobTimes& large) {
  const double max_sample_s = crowded.pass / crowded.cost.samples;
  const double max_grid_s = large.pass / large.cost.grids;
  const double determinant =
      crowded.cost.samples * large.cost.grids - crowded.cost.grids * large.cost.samples;
  const auto rate = [&](double numerator, double max) {
    return determinant > 0 ? std::clamp(numerator / determinant, max / 4, max) : max;
  };
  const auto samples = static_cast<double>(crowded.field.samples);
  const auto pixels = static_cast<double>(large.field.geometry().pixels());
  return {.prepare_s = std::max(crowded.dirty - crowded.pass, 0.0) / samples,
          .sample_s =
              rate(crowded.pass * large.cost.grids - large.pass * crowded.cost.grids, max_sample_s),
          .grid_s = rate(large.pass * crowded.cost.samples - crowded.pass * large.cost.samples,
                         max_grid_s),
          .download_s = large.download / pixels,
          .samples_per_s = samples / crowded.pass,
          .pixels_per_s = pixels / large.pass};
}

/// What a first job takes beyond a second.
double time_start(const GridderEntry& gridder, const gpu::DeviceOptions& device,
                  const RunContext& context) {
  LapClock clock;
  const auto backend = gridder.start(device);
  double first = clock.lap();
  first += time_job(gridder, *backend, sample_fields.front(), context).total();
  return std::max(first - time_job(gridder, *backend, sample_fields.front(), context).total(), 0.0);
}

}  // namespace

PassCost cost_of_pass(const MethodPlan& method) {
  const double samples = std::clamp(method.sample_cost / method.cost, 1e-6, 1 - 1e-6) * method.cost;
  return {samples, method.cost - samples};
}

Speed measure_speed(const GridderEntry& gridder, const gpu::DeviceOptions& device,
                    const RunContext& context) {
  Observer silent;
  const RunContext quiet = context.observed_by(silent);
  auto backend = gridder.start(device);
  const JobTimes crowded = time_growing(gridder, *backend, sample_fields, quiet);
  Speed speed = fit_rates(crowded, time_growing(gridder, *backend, grid_fields, quiet));
  backend.reset();
  if (gridder.uses_device()) {
    // It comes last, so that the caches on disk are warm, as they will be for later runs.
    speed.start_s = time_start(gridder, device, quiet);
    return speed;
  }
  const double share_of_cores = std::min(1.0 * thread_count() / usable_cores(), 1.0);
  for (double* seconds : {&speed.prepare_s, &speed.sample_s, &speed.grid_s})
    *seconds *= share_of_cores;
  for (double* rate : {&speed.samples_per_s, &speed.pixels_per_s}) *rate /= share_of_cores;
  return speed;
}

}  // namespace uvsplat
