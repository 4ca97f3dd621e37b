// Prints the seconds that a plain threaded loop and the correlator's engine take over one block of
// channelised 4-bit voltages, and fails unless their products are equal.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <optional>
#include <random>

#include "compute/correlate/fx_engine.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/phasor.hpp"

namespace {

using namespace uvsplat;
using Sums = std::vector<std::complex<double>>;

/// BLINK's loop. Each input's samples lie side by side, and the product has no checks to slow it.
void plain_loop(const FxShape& shape, const VoltageBlock& block, Sums& sums) {
  std::vector<std::array<int, 2>> pairs;
  for (int a = 0; a < shape.antennas; ++a) {
    for (int b = a; b < shape.antennas; ++b) pairs.push_back({a, b});
  }
  parallel_for(shape.channels(), [&](std::size_t channel) {
    for (std::size_t baseline = 0; baseline < pairs.size(); ++baseline) {
      for (int pols = 0; pols < 4; ++pols) {
        Complex sum;
        for (int i = 0; i < shape.averaged; ++i) {
          const Complex* band =
              &block.samples[(channel * shape.averaged + i) * shape.inputs() * shape.spectra];
          const Complex* a = band + (2 * pairs[baseline][0] + pols / 2) * shape.spectra;
          const Complex* b = band + (2 * pairs[baseline][1] + pols % 2) * shape.spectra;
          for (int time = 0; time < shape.spectra; ++time)
            sum += product(a[time], std::conj(b[time]));
        }
        sums[(baseline * shape.channels() + channel) * 4 + pols] = sum;
      }
    }
  });
}

template <class Work>
double min_seconds(int repeats, Work work) {
  double least = 1e30;
  for (int i = 0; i < repeats; ++i) {
    const auto start = std::chrono::steady_clock::now();
    work();
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    least = std::min(least, taken.count());
  }
  return least;
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): a benchmark may die loudly.
int main(int count, char** words) {
  if (count != 5) {
    std::fputs("usage: bench_correlate ANTENNAS CHANNELS cpu|vulkan REPEATS\n", stderr);
    return 2;
  }
  const FxShape shape{
      .antennas = std::stoi(words[1]), .bands = std::stoi(words[2]), .averaged = 4, .spectra = 500};
  VoltageBlock block{BulkVector<Complex>(shape.block_samples()),
                     std::vector<Complex>(shape.inputs(), 1)};
  std::minstd_rand random(1);
  const auto level = [&] { return static_cast<float>(random() % 16) - 8; };
  for (Complex& sample : block.samples) sample = {level(), level()};

  std::optional<gpu::Device> device;
  if (std::string_view(words[3]) == "vulkan") device.emplace();
  const auto engine = device ? make_vulkan_fx_engine(*device, shape) : make_cpu_fx_engine(shape);
  Sums expected(shape.sums());
  Sums found(shape.sums());
  const int repeats = std::stoi(words[4]);
  const double plain_s = min_seconds(repeats, [&] { plain_loop(shape, block, expected); });
  const double engine_s = min_seconds(repeats, [&] {
    engine->add(block);
    engine->take(found);
  });
  std::printf("%f %f\n%s\n", plain_s, engine_s, device ? device->info().name.c_str() : "CPU");
  return found == expected ? 0 : 1;
}
