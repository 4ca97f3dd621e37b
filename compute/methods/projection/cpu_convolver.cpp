#include <algorithm>
#include <array>
#include <cmath>

#include "compute/cpu/cpu_grid.hpp"
#include "compute/methods/projection/convolvers.hpp"
#include "compute/methods/projection/cpu_table.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/phasor.hpp"

namespace uvsplat::projection {
namespace {

constexpr int cpu_tile_cells = 64;
/// The private buffers of so many cells are filled side by side, and then added to the grid.
constexpr std::size_t cells_a_round = 1 << 20;
constexpr int rows_a_task = 32;

template <std::size_t count>
void blend(const std::array<const float*, 8>& blocks, const std::array<float, 8>& weights,
           std::size_t floats, float* __restrict sums) {
  for (std::size_t i = 0; i < floats; ++i) {
    float sum = weights[0] * blocks[0][i];
    for (std::size_t k = 1; k < count; ++k) sum += weights[k] * blocks[k][i];
    sums[i] = sum;
  }
}

/// Interpolates whole kernels from a table, for one thread.
class KernelReader {
 public:
  KernelReader(const ProjectionPlan& plan, const KernelTable& table)
      : plan_(plan),
        table_(dynamic_cast<const CpuTable&>(table)),
        width_(table.set().width),
        half_(table.set().half()),
        quadrant_(static_cast<std::size_t>(half_) * half_),
        kernel_(static_cast<std::size_t>(width_) * width_) {}

  /// A row for each u. Where the place's plane is negative, it still has to be conjugated.
  const Complex* operator()(const Place& place) {
    for (const Stretch& u : stretches(place.u, place)) {
      for (const Stretch& v : stretches(place.v, place)) {
        interpolate(std::abs(place.plane), u, v);
        for (int row = 0; row < u.cells; ++row) {
          const Complex* source = quadrant_.data() + static_cast<std::ptrdiff_t>(row) * half_;
          Complex* target = kernel_.data() + (u.nearest + u.step * row) * width_ + v.nearest;
          for (int i = 0; i < v.cells; ++i) target[v.step * i] = source[i];
        }
      }
    }
    return kernel_.data();
  }

 private:
  /// The cells of a kernel on one side of its sample.
  struct Stretch {
    std::ptrdiff_t nearest;
    std::ptrdiff_t step;
    int cells;
    CpuTable::Half half;
    float past;  ///< How far it lies towards the next phase.
  };

  std::array<Stretch, 2> stretches(std::uint32_t word, const Place& place) const {
    constexpr int one = 1 << glsl::cell_fraction_bits;
    const double centre = 0.5 * width_ + static_cast<double>(word % one) / one;
    const int behind = static_cast<int>(centre);
    const int turned = std::signbit(place.plane) ? 1 : 0;
    const int entries = plan_.grid.oversampling;
    const auto stretch = [&](int nearest, int step, int cells, int side, double distance) {
      const double phase = distance * entries;
      const int low = plan_.interpolates() ? std::min(static_cast<int>(phase), entries - 1)
                                           : static_cast<int>(std::lround(phase));
      return Stretch{nearest, step, cells, {side ^ turned, low}, static_cast<float>(phase - low)};
    };
    return {stretch(behind - 1, -1, behind, 1, centre - behind),
            stretch(behind, 1, width_ - behind, 0, behind + 1 - centre)};
  }

  void interpolate(float plane, const Stretch& u, const Stretch& v) {
    const int planes = plan_.planes_per_slab();
    const int low = std::min(static_cast<int>(plane), table_.set().planes.size() - planes);
    const int count = plan_.interpolates() ? 4 * planes : 1;
    std::array<const float*, 8> blocks{};
    std::array<float, 8> weights{};
    const auto share = [](int next, float past) { return next == 1 ? past : 1 - past; };
    for (int k = 0; k < count; ++k) {
      const int along_v = k & 1;
      const int along_u = k >> 1 & 1;
      blocks[k] = reinterpret_cast<const float*>(
          table_.block(low + k / 4, {u.half.side, u.half.phase + along_u},
                       {v.half.side, v.half.phase + along_v}));
      weights[k] = count == 1 ? 1
                              : share(along_v, v.past) * share(along_u, u.past) *
                                    share(k / 4, plane - static_cast<float>(low));
    }
    const std::size_t floats = std::size_t{2} * u.cells * half_;
    auto* sums = reinterpret_cast<float*>(quadrant_.data());
    if (count == 8) {
      blend<8>(blocks, weights, floats, sums);
    } else if (count == 4) {
      blend<4>(blocks, weights, floats, sums);
    } else {
      blend<1>(blocks, weights, floats, sums);
    }
  }

  const ProjectionPlan& plan_;
  const CpuTable& table_;
  int width_;
  int half_;
  BulkVector<Complex> quadrant_;
  BulkVector<Complex> kernel_;
};

std::size_t area(const CellBox& cells) {
  return static_cast<std::size_t>(cells.u.size()) * cells.v.size();
}

class CpuConvolver final : public Convolver {
  using Cells = cpu::CpuGrid<float>;

 public:
  explicit CpuConvolver(ProjectionPlan plan) : plan_(std::move(plan)) {}

  Dealing dealing() const override { return {cpu_tile_cells, SampleOrder::by_bin, 1 << 20}; }
  void take_places(std::span<const Place> places) override { places_ = places; }

  std::unique_ptr<KernelTable> make_table(const KernelSet& set, std::span<const ScreenPoint> screen,
                                          const RunContext& context) override {
    return std::make_unique<CpuTable>(plan_, set, screen, context);
  }

  void begin_grid(const PassValues& pass, Grid& grid, const CellBox& footprint) override {
    pass_ = pass;
    dynamic_cast<Cells&>(grid).clear(0, footprint);
  }

  void grid(const KernelTable& table, std::span<const Batch> batches, Grid& grid,
            const RunContext& context) override {
    while (!batches.empty()) {
      std::vector<std::size_t> starts{0};
      while (starts.size() <= batches.size() && starts.back() < cells_a_round)
        starts.push_back(starts.back() + area(batches[starts.size() - 1].cells));
      const std::span<const Batch> round = batches.first(starts.size() - 1);
      private_cells_.resize(std::max(private_cells_.size(), starts.back()));
      parallel_for(round.size(), [&](std::size_t i) {
        context.check_stop();
        spread(table, round[i], &private_cells_[starts[i]]);
      });
      merge(round, starts, dynamic_cast<Cells&>(grid));
      batches = batches.subspan(round.size());
    }
  }

  void begin_degrid(const PassValues& pass) override { pass_ = pass; }

  void degrid(const KernelTable& table, std::span<const Batch> batches, const Grid& any_grid,
              const RunContext& context) override {
    const auto& grid = dynamic_cast<const Cells&>(any_grid);
    const int width = table.set().width;
    parallel_for(batches.size(), [&](std::size_t i) {
      context.check_stop();
      // The products of the real and of the imaginary parts of the taps, for each column.
      std::vector<Complex> by_real(width);
      std::vector<Complex> by_imaginary(width);
      for_each_kernel(table, batches[i],
                      [&](const Complex* taps, int u, int v, float sign, Complex& value) {
                        std::ranges::fill(by_real, Complex{});
                        std::ranges::fill(by_imaginary, Complex{});
                        for (int row = 0; row < width; ++row, taps += width) {
                          const Complex* cells = grid.at(0, u + row, v);
                          for (int k = 0; k < width; ++k) {
                            by_real[k] += cells[k] * taps[k].real();
                            by_imaginary[k] += cells[k] * taps[k].imag();
                          }
                        }
                        value = {};
                        for (int k = 0; k < width; ++k)
                          value += by_real[k] + product(by_imaginary[k], {0, sign});
                      });
    });
  }

  void end_degrid() override {}
  void free_scratch() override { private_cells_ = BulkVector<Complex>(); }

 private:
  template <class Work>
  static void for_each_band(IndexRange rows, Work&& work) {
    parallel_blocks(rows.size(), rows_a_task, [&](std::size_t first, std::size_t end) {
      work(IndexRange{rows.begin + static_cast<int>(first), rows.begin + static_cast<int>(end)});
    });
  }

  /// Calls visit(taps, first cell along u and v, the sign of their imaginary parts, pass's value).
  template <class Visitor>
  void for_each_kernel(const KernelTable& table, const Batch& batch, Visitor&& visit) const {
    KernelReader read(plan_, table);
    for (std::size_t i = batch.first; i < batch.first + batch.count; ++i) {
      const Place& place = places_[i];
      visit(read(place), batch.tile_u + cell_of(place.u), batch.tile_v + cell_of(place.v),
            std::copysign(1.0F, place.plane), pass_.values[i - pass_.first]);
    }
  }

  void spread(const KernelTable& table, const Batch& batch, Complex* sums) const {
    std::fill_n(sums, area(batch.cells), Complex{});
    const int width = table.set().width;
    const std::ptrdiff_t pitch = batch.cells.v.size();
    for_each_kernel(
        table, batch, [&](const Complex* taps, int u, int v, float sign, Complex value) {
          const Complex turned = product(value, {0, sign});
          Complex* cells = sums + (u - batch.cells.u.begin) * pitch + (v - batch.cells.v.begin);
          for (int row = 0; row < width; ++row, taps += width, cells += pitch) {
            for (int k = 0; k < width; ++k)
              cells[k] += value * taps[k].real() + turned * taps[k].imag();
          }
        });
  }

  /// Each cell takes the batches in order, whatever the threads.
  void merge(std::span<const Batch> round, std::span<const std::size_t> starts, Cells& grid) const {
    IndexRange all_rows;
    for (const Batch& batch : round) all_rows = hull(all_rows, batch.cells.u);
    for_each_band(all_rows, [&](IndexRange band) {
      for (std::size_t i = 0; i < round.size(); ++i) {
        const auto [u, v] = round[i].cells;
        const IndexRange rows = overlap(band, u);
        for (int row = rows.begin; row < rows.end; ++row) {
          const Complex* sums = &private_cells_[starts[i] + area({{u.begin, row}, v})];
          Complex* cells = grid.at(0, row, v.begin);
          for (int k = 0; k < v.size(); ++k) cells[k] += sums[k];
        }
      }
    });
  }

  ProjectionPlan plan_;
  std::span<const Place> places_;
  PassValues pass_;
  BulkVector<Complex> private_cells_;
};

}  // namespace

std::unique_ptr<Convolver> make_cpu_convolver(const ProjectionPlan& plan) {
  return std::make_unique<CpuConvolver>(plan);
}

ConvolverModel cpu_convolver_model() {
  return {.tap = 2.2,
          .sample = 150,
          .flushed_cell = 1,
          .batch = 500,
          .table_entry = 5,
          .table_point = 2.5,
          .set = 1e5,
          .sorted_sample = 150,
          .tile_cells = cpu_tile_cells,
          // Samples read a set at random, so it should stay in the processor's cache.
          .good_set_bytes = 8 << 20};
}

}  // namespace uvsplat::projection
