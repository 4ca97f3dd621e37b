// Prints the seconds that Nufft takes on the CPU to prepare, for an adjoint and for a forward,
// and how far its peak memory rose. nufft.py writes the arrays and checks the results.

#include "compute/nufft/nufft.hpp"

#include <chrono>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <optional>

namespace {

namespace fs = std::filesystem;
using Numbers = std::vector<std::complex<float>>;

template <class Vector>
Vector read(const fs::path& path) {
  Vector values(fs::file_size(path) / sizeof(typename Vector::value_type));
  std::ifstream(path).read(reinterpret_cast<char*>(values.data()), fs::file_size(path));
  return values;
}

void write(const fs::path& path, const Numbers& values) {
  std::ofstream(path).write(reinterpret_cast<const char*>(values.data()),
                            values.size() * sizeof values.front());
}

double peak_megabytes() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") continue;
  double kibibytes = 0;
  status >> kibibytes;
  return kibibytes * 1024 / 1e6;
}

template <class Work>
void print_seconds(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  std::printf("%f ", taken.count());
}

void run(const fs::path& folder, const std::vector<int>& shape,
         const uvsplat::NufftOptions& options) {
  const double at_start = peak_megabytes();
  std::optional<uvsplat::Nufft> nufft;
  {
    const auto points = read<std::vector<double>>(folder / "points");
    print_seconds([&] { nufft.emplace(points, shape, options); });
  }
  auto values = read<Numbers>(folder / "values");
  Numbers images(fs::file_size(folder / "images") / sizeof(Numbers::value_type));
  print_seconds([&] { nufft->adjoint(values, images); });
  write(folder / "adjoint", images);
  images = Numbers();
  images = read<Numbers>(folder / "images");
  print_seconds([&] { nufft->forward(images, values); });
  write(folder / "forward", values);
  std::printf("%f\n%s\n", peak_megabytes() - at_start, nufft->describe().c_str());
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): a benchmark may die loudly.
int main(int count, char** words) {
  if (count != 6) {
    std::fputs("usage: bench_nufft FOLDER AXES SIDE EPSILON THREADS\n", stderr);
    return 2;
  }
  run(words[1], std::vector(std::stoul(words[2]), std::stoi(words[3])),
      {.epsilon = std::stod(words[4]), .gridder = "cpu", .threads = std::stoi(words[5])});
}
