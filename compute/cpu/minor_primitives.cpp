#include "compute/cpu/minor_primitives.hpp"

#include "compute/cpu/bright_pixels.hpp"
#include "compute/cpu/cpu_grid.hpp"
#include "compute/cpu/cpu_transform.hpp"
#include "compute/cpu/list_clean.hpp"
#include "compute/cpu/minor_cycle.hpp"
#include "compute/fftw_plan.hpp"

namespace uvsplat::cpu {
namespace {

using minor::Place;

constexpr std::size_t spectrum_rows_a_task = 16;

/// The filter along one row of the grid, with that row's weight. The row is symmetric about v = 0.
void fill_factors(const minor::SpectrumProduct& product, const minor::RadialFilter& filter, int u,
                  std::span<float> factors) {
  // Every row but the first and the last stands for its mirror image too.
  const int copies = (2 * u <= product.grid_width) + (u > 0 && 2 * u < product.grid_width);
  const auto weight = static_cast<float>(1.0 * copies / product.grid_width / product.grid_height);
  if (filter.steps_per_cycle == 0) {
    std::ranges::fill(factors, weight * filter.table.front());
    return;
  }
  const auto along_u = static_cast<float>(filter.steps_per_cycle * u / product.grid_width);
  const auto per_v = static_cast<float>(filter.steps_per_cycle / product.grid_height);
  const auto last = static_cast<int>(filter.table.size()) - 1;
  const int middle = -product.cells.v.begin;
  for (int i = 0; i <= middle; ++i) {
    const float along_v = per_v * static_cast<float>(middle - i);
    factors[i] =
        std::min(std::sqrt(along_u * along_u + along_v * along_v), static_cast<float>(last));
  }
  for (float& factor : factors.first(middle + 1)) {
    const int step = std::min(static_cast<int>(factor), last - 1);
    const float* at = &filter.table[step];
    factor = weight * (at[0] + (factor - static_cast<float>(step)) * (at[1] - at[0]));
  }
  std::reverse_copy(&factors[1], &factors[middle], &factors[middle + 1]);
}

/// target = conj(first · second) · factors. On plain floats, the compiler makes vector code of it.
void multiply_row(const float* first, const float* second, std::span<const float> factors,
                  float* target) {
  for (std::size_t i = 0; i < factors.size(); ++i) {
    const float real = first[2 * i] * factors[i];
    const float imag = first[2 * i + 1] * factors[i];
    const float other_real = second ? second[2 * i] : 1;
    const float other_imag = second ? second[2 * i + 1] : 0;
    target[2 * i] = real * other_real - imag * other_imag;
    target[2 * i + 1] = -real * other_imag - imag * other_real;
  }
}

class CpuPrimitives final : public minor::Primitives {
 public:
  bool is_transform_length(int length) const override { return is_fftw_length(length); }

  std::unique_ptr<GridTransform> make_transform(const ImagingPlan& plan) override {
    return cpu::make_transform<float>(plan);
  }

  void multiply(Grid& any_grid, const minor::SpectrumProduct& product,
                const minor::RadialFilter& filter) override {
    auto& grid = dynamic_cast<CpuGrid<float>&>(any_grid);
    const IndexRange v = product.cells.v;
    parallel_blocks(
        product.cells.u.size(), spectrum_rows_a_task, [&](std::size_t begin, std::size_t end) {
          std::vector<float> factors(v.size());
          for (std::size_t row = begin; row < end; ++row) {
            const int u = product.cells.u.begin + static_cast<int>(row);
            const auto cells = [&](int slot) {
              return slot < 0 ? nullptr : reinterpret_cast<float*>(grid.at(slot, u, v.begin));
            };
            fill_factors(product, filter, u, factors);
            multiply_row(cells(product.first), cells(product.second), factors,
                         cells(product.target));
          }
        });
  }

  minor::BrightPlaces brightest(const Image& image, const Image* mask,
                                const ImageStatistics& statistics, float floor,
                                int capacity) override {
    const float peak = std::abs(statistics.peak);
    const BrightPixels pixels(on_host(image), mask);
    const float level = pixels.level_for(floor, capacity);
    const PixelList list = pixels.above(level);
    // Too many pixels may be level with the peak.
    if (list.x.empty() || std::ssize(list.x) > capacity)
      return {{{statistics.peak_x, statistics.peak_y}}, peak};
    minor::BrightPlaces bright{.level = level};
    for (std::size_t i = 0; i < list.x.size(); ++i) bright.places.push_back({list.x[i], list.y[i]});
    return bright;
  }

  std::vector<float> values_at(const Image& image, std::span<const Place> places) override {
    const HostImage& host = on_host(image);
    std::vector<float> values;
    values.reserve(places.size());
    for (const auto [x, y] : places) values.push_back(host.at(x, y));
    return values;
  }

  void add_copies(const Image& source, std::span<const Place> places,
                  std::span<const float> factors, Image& target) override {
    const HostImage& from = on_host(source);
    HostImage& to = on_host(target);
    const ImageGeometry& shape = from.geometry;
    scan_rows<int>(target.geometry(), nullptr, [&](const PixelRow& row, int& /*unused*/) {
      const int last_y = row.y + shape.centre_y();
      for (auto place = std::ranges::upper_bound(places, last_y - shape.height, {}, &Place::y);
           place != places.end() && place->y <= last_y; ++place) {
        subtract_from_row(to, row, from, {place->x, place->y, -factors[place - places.begin()]});
      }
    });
  }

  minor::ListResult clean_list(const minor::ListProblem& problem,
                               const RunContext& context) override {
    return cpu::clean_list(problem, context);
  }
};

}  // namespace

std::unique_ptr<minor::Primitives> make_minor_primitives() {
  return std::make_unique<CpuPrimitives>();
}

}  // namespace uvsplat::cpu
