// Times the search's images of a 27-antenna array, beside FFTW's real transform of their size.
// Usage: bench_search cpu|raster STEPS MOST_DM

#include <cstdlib>
#include <limits>

#include <fftw3.h>
#include <fmt/core.h>

#include "compute/search/trial_imagers.hpp"
#include "engine/sky/simulator/simulate.hpp"
#include "jobs/search/assembler.hpp"
#include "jobs/search/conditioning.hpp"
#include "jobs/search/trial_search.hpp"

namespace uvsplat::search {
namespace {

template <class Clock, class Work>
double seconds_of(Clock&& clock, Work&& work) {
  const double start = clock();
  work();
  return clock() - start;
}

double processor_seconds() {
  return static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
}

double wall_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// The quickest run of FFTW's measured plan, on one thread.
double fftw_seconds(int size) {
  BulkVector<float> image(static_cast<std::size_t>(size) * size);
  BulkVector<Complex> grid(static_cast<std::size_t>(size) * (size / 2 + 1));
  fftwf_plan plan = fftwf_plan_dft_r2c_2d(
      size, size, image.data(), reinterpret_cast<fftwf_complex*>(grid.data()), FFTW_MEASURE);
  std::ranges::fill(image, 1.0F);
  double best = std::numeric_limits<double>::infinity();
  constexpr int runs = 40;
  for (int repeat = 0; repeat < 5; ++repeat) {
    best = std::min(best, seconds_of(processor_seconds, [&] {
                            for (int run = 0; run < runs; ++run) fftwf_execute(plan);
                          }) / runs);
  }
  fftwf_destroy_plan(plan);
  return best;
}

/// Simulating is slow, so the first few integrations fill the whole ring.
void fill(Ring& ring, VisibilitySource& source, const SearchBand& band) {
  Assembler assembler(band, 0);
  while (const auto chunk = source.next()) assembler.add(*chunk);
  assembler.close();
  while (assembler.hand_on(ring)) {
  }
  const StepRange made{0, ring.end()};
  Rejections rejections;
  condition(ring, band.channels(), made, made, rejections);
  while (ring.end() < ring.capacity()) {
    const Integration& model = ring[ring.end() % made.end];
    Integration copy{.baselines = model.baselines, .change = model.change};
    ring.push(copy);
    ring[ring.end() - 1].channel_weight = model.channel_weight;
  }
}

void run(std::string_view gridder, int steps, double max_dm) {
  const SimulationPreset& preset = find_simulation_preset("burst");
  const auto source = open_simulation({.preset = "burst", .duration_s = 0.04, .times = 8}, {});
  const SearchBand band = band_of(source->numbering());
  const Trials trials(band, 0, max_dm, 1);
  Ring ring(2 * trials.reach() + steps + 2);
  fill(ring, *source, band);
  const SearchGrid grid(preset.image_size, preset.image_scale_rad);
  const auto imager =
      gridder == "cpu" ? make_cpu_trial_imager(grid) : make_raster_trial_imager(grid, {});
  TrialSearch search(ring, band, trials, grid, *imager);
  // With only the first of the trials, to place the points and to build the pipelines.
  const Trials first(band, 0, 0, 1);
  TrialSearch(ring, band, first, grid, *imager).search(0);

  double wall = std::numeric_limits<double>::infinity();
  double processor = wall;
  for (int step = 0; step < steps; ++step) {
    processor = std::min(processor, seconds_of(processor_seconds, [&] {
                           wall = std::min(wall, seconds_of(wall_seconds, [&] {
                                             search.search(trials.reach() + step);
                                           }));
                         }));
  }
  const auto images = static_cast<double>(trials.dms().size());
  fmt::print(
      R"({{"device": "{}", "trials": {}, "images_per_second": {}, "processor_seconds": {}, "fftw_seconds": {}}})"
      "\n",
      imager->device(), images, images / wall, processor / images,
      gridder == "cpu" ? fftw_seconds(grid.size()) : 0);
}

}  // namespace
}  // namespace uvsplat::search

int main(int count, char** words) {
  if (count != 4) return 2;
  uvsplat::search::run(words[1], std::stoi(words[2]), std::stod(words[3]));
}
