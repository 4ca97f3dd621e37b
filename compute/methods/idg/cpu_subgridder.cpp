#include <algorithm>
#include <cmath>

#include "compute/cpu/cpu_grid.hpp"
#include "compute/methods/idg/subgrid_kernels.hpp"
#include "compute/methods/idg/subgridders.hpp"
#include "engine/core/parallel.hpp"

namespace uvsplat::idg {
namespace {

using HostGrid = cpu::CpuGrid<float>;

constexpr std::size_t subgrids_a_task = 4;

class CpuSubgridder final : public Subgridder {
 public:
  CpuSubgridder(const OperatorRequest& request, const Plan& plan)
      : tables_(request, plan, Mirrors::apart),
        side_(plan.side),
        half_(side_ / 2),
        quads_(half_ * half_),
        waves_(2 * quads_) {
    for (std::ptrdiff_t i = 0; i < quads_; ++i) {
      const auto [row, column] = std::div(static_cast<int>(i), half_);
      const double angle = 2 * pi * (row + 0.5) * (column + 0.5) / side_;
      waves_[i] = static_cast<float>(std::cos(angle));
      waves_[quads_ + i] = static_cast<float>(std::sin(angle));
    }
  }

  BatchLimits limits() const override {
    return {.groups = static_cast<std::size_t>((1 << 18) / quads_),
            .runs = 1 << 17,
            .values = 1 << 19,
            .groups_per_subgrid = 8,
            .repeats = true,
            .cells = INFINITY};
  }

  void clear(Grid& grid, int slot, const CellBox& cells) override {
    dynamic_cast<HostGrid&>(grid).clear(slot, cells);
  }

  void spread(const Batch& batch, std::span<const MuellerElement> skies, Grid& any_grid) override {
    const std::size_t size = skies.size() * image_size();
    images_.resize(batch.subgrids.size() * size);
    parallel_blocks(batch.subgrids.size(), subgrids_a_task,
                    [&](std::size_t first, std::size_t end) {
                      BulkVector<float> scratch(image_size());
                      for (std::size_t i = first; i < end; ++i) {
                        kernels_.sum(tables_, batch, batch.subgrids[i], skies, &images_[i * size],
                                     scratch.data());
                        for (std::size_t at = i * size; at < (i + 1) * size; at += image_size())
                          kernels_.transform(side_, waves_.data(), &images_[at], scratch.data());
                      }
                    });
    merge_repeats(batch, size);

    // Each thread has its own rows of the grid, so every cell is summed in one order.
    auto& grid = dynamic_cast<HostGrid&>(any_grid);
    const IndexRange rows = batch.rows(side_);
    parallel_blocks(rows.size(), 8, [&](std::size_t first, std::size_t end) {
      const IndexRange own{rows.begin + static_cast<int>(first),
                           rows.begin + static_cast<int>(end)};
      for (std::size_t i = 0; i < batch.subgrids.size(); ++i) {
        const glsl::IdgSubgrid& subgrid = batch.subgrids[i];
        const IndexRange both = overlap(own, {subgrid.first_u, subgrid.first_u + side_});
        if (both.empty() || repeats_last(batch, i)) continue;
        for (int sky = 0; sky < std::ssize(skies); ++sky) {
          for (int u = both.begin; u < both.end; ++u) {
            add_row(&images_[i * size + sky * image_size() + row_start(u - subgrid.first_u)],
                    grid.at(sky, u, subgrid.first_v + half_));
          }
        }
      }
    });
  }

  void collect(Batch& batch, std::span<const MuellerElement> skies, const Grid& any_grid) override {
    const auto& grid = dynamic_cast<const HostGrid&>(any_grid);
    parallel_blocks(
        batch.subgrids.size(), subgrids_a_task, [&](std::size_t first, std::size_t end) {
          BulkVector<float> scratch(image_size());
          BulkVector<float> images(skies.size() * image_size());
          for (std::size_t i = first; i < end; ++i) {
            const glsl::IdgSubgrid& subgrid = batch.subgrids[i];
            for (int sky = 0; sky < std::ssize(skies) && (i == first || !repeats_last(batch, i));
                 ++sky) {
              float* image = &images[sky * image_size()];
              for (int row = 0; row < side_; ++row) {
                copy_row(grid.at(sky, subgrid.first_u + row, subgrid.first_v + half_),
                         image + row_start(row));
              }
              kernels_.transform(side_, waves_.data(), image, scratch.data());
            }
            kernels_.predict(tables_, batch, subgrid, skies, images.data(), scratch.data());
          }
        });
  }

  void free_scratch() override { images_ = {}; }

 private:
  std::size_t image_size() const { return 8 * quads_; }

  static bool repeats_last(const Batch& batch, std::size_t i) {
    return i > 0 && batch.subgrids[i].first_u == batch.subgrids[i - 1].first_u &&
           batch.subgrids[i].first_v == batch.subgrids[i - 1].first_v;
  }

  /// Sums the subgrids of one place into the first, which spares a crowded cell many roundings.
  void merge_repeats(const Batch& batch, std::size_t size) {
    for (std::size_t i = batch.subgrids.size() - 1; i > 0; --i) {
      if (!repeats_last(batch, i)) continue;
      float* earlier = &images_[(i - 1) * size];
      std::transform(earlier, earlier + size, earlier + size, earlier, std::plus());
    }
  }

  /// Where an image keeps the real parts of a row of cells, from its middle up.
  std::ptrdiff_t row_start(int row) const {
    return row >= half_ ? (row - half_) * std::ptrdiff_t{half_}
                        : quads_ + (half_ - 1 - row) * std::ptrdiff_t{half_};
  }

  void add_row(const float* __restrict row, Complex* __restrict middle) const {
    for (int i = 0; i < half_; ++i) middle[i] += Complex(row[i], row[4 * quads_ + i]);
    for (int i = 0; i < half_; ++i)
      middle[-1 - i] += Complex(row[2 * quads_ + i], row[6 * quads_ + i]);
  }

  void copy_row(const Complex* __restrict middle, float* __restrict row) const {
    for (int i = 0; i < half_; ++i) {
      row[i] = middle[i].real();
      row[4 * quads_ + i] = middle[i].imag();
      row[2 * quads_ + i] = middle[-1 - i].real();
      row[6 * quads_ + i] = middle[-1 - i].imag();
    }
  }

  const SubgridKernels& kernels_ = subgrid_kernels();
  PixelTables tables_;
  int side_;
  int half_;
  std::ptrdiff_t quads_;
  std::vector<float> waves_;
  BulkVector<float> images_;
};

}  // namespace

std::unique_ptr<Subgridder> make_cpu_subgridder(const OperatorRequest& request, const Plan& plan) {
  return std::make_unique<CpuSubgridder>(request, plan);
}

std::vector<int> cpu_sides() {
  return {16, 24, 32, 40, 48, 64, 96, max_cpu_side};
}

double cpu_cost(const OperatorRequest& request, const Plan& plan) {
  const Work& work = plan.work;
  const double pixels = plan.side * plan.side;
  const double fringes = 2 * work.runs - work.single_runs;
  const double group_ns = request.screens ? 1 : 0.4;
  const double avx2_ns = work.samples * (4 + 0.09 * pixels) + fringes * (40 + 0.35 * pixels) +
                         work.groups * group_ns * pixels +
                         work.subgrids * pixels * (3.5 + 0.04 * plan.side);
  // On that core, w-stacking's gridder takes this many times its cost.
  return avx2_ns / 2.2;
}

}  // namespace uvsplat::idg
