// Prints the seconds that the CPU back end takes for one adjoint and one forward on raw arrays,
// each with its own planning and sorting. arrays.py writes the arrays and checks the results.

#include <chrono>
#include <cstdio>
#include <filesystem>
#include <fstream>

#include "compute/cpu/cpu_backend.hpp"
#include "compute/methods/method_choice.hpp"
#include "engine/core/parallel.hpp"

namespace uvsplat {
namespace {

namespace fs = std::filesystem;

constexpr double epsilon = 1e-4;
constexpr std::size_t chunk_samples = 1 << 18;

template <class Vector>
void read(std::istream& file, Vector& values) {
  file.read(reinterpret_cast<char*>(values.data()), values.size() * sizeof values.front());
}

template <class Vector>
void write(std::ostream& file, const Vector& values) {
  file.write(reinterpret_cast<const char*>(values.data()), values.size() * sizeof values.front());
}

SampleSet read_samples(const fs::path& folder) {
  std::vector<double> frequencies(fs::file_size(folder / "frequency") / sizeof(double));
  std::ifstream bands(folder / "frequency"), uvw(folder / "uvw"), value(folder / "value"),
      weight(folder / "weight");
  read(bands, frequencies);
  SampleSet samples;
  for (std::size_t left = fs::file_size(folder / "uvw") / sizeof(Uvw); left > 0;
       left -= samples.back().rows()) {
    SampleChunk& chunk = samples.emplace_back(SampleChunk{frequencies});
    chunk.resize_rows(std::min(left, chunk_samples / frequencies.size()));
    read(uvw, chunk.uvw_m);
    read(value, chunk.value);
    read(weight, chunk.weight);
  }
  return samples;
}

/// As the library's Operator does it.
std::unique_ptr<MeasurementOperator> prepare(Backend& backend, const SampleSet& samples,
                                             const ImageGeometry& geometry) {
  OperatorRequest request{&find_gridder("cpu"), &backend, geometry, epsilon};
  request.samples = {&samples};
  request.extent = measure_extent(samples);
  return choose_method(request).make({});
}

void run(const fs::path& folder, const ImageGeometry& geometry) {
  const SampleSet samples = read_samples(folder);
  CpuBackend backend;
  const auto adjoint = [&] {
    auto image = backend.make_image(geometry);
    prepare(backend, samples, geometry)->adjoint(Values::data(), *image, {});
    return image;
  };
  adjoint();
  using Clock = std::chrono::steady_clock;
  const auto start = Clock::now();
  const auto image = adjoint();
  const auto middle = Clock::now();
  auto measurement = prepare(backend, samples, geometry);
  const auto predicted = measurement->forward(*image, {}).download(samples);
  measurement.reset();
  const std::chrono::duration<double> first = middle - start, second = Clock::now() - middle;
  std::printf("%f %f\n", first.count(), second.count());

  std::ofstream image_file(folder / "image"), predicted_file(folder / "predicted");
  write(image_file, on_host(*image).pixels);
  for (const auto& values : predicted) write(predicted_file, values);
}

}  // namespace
}  // namespace uvsplat

// NOLINTNEXTLINE(bugprone-exception-escape): a benchmark may die loudly.
int main(int count, char** words) {
  if (count != 5) {
    std::fputs("usage: bench_operator FOLDER SIZE SCALE_RAD THREADS\n", stderr);
    return 2;
  }
  const uvsplat::ThreadLimit threads(std::stoi(words[4]));
  uvsplat::run(words[1], {std::stoi(words[2]), std::stoi(words[2]), std::stod(words[3])});
}
