#include "compute/nufft/cpu_nufft.hpp"

#include <algorithm>
#include <limits>

#include "compute/cpu/polynomials.hpp"
#include "compute/nufft/host_grid.hpp"
#include "compute/nufft/spreading.hpp"
#include "engine/core/parallel.hpp"

namespace uvsplat::nufft {
namespace {

constexpr std::size_t pieces_per_task = 4;

template <class Real>
class CpuTransform final : public Transform {
 public:
  CpuTransform(const Plan& plan, std::span<const double> points)
      : points_(points, plan),
        spreading_{points_, plan.kernel.support,
                   sizeof(Real) == 4 ? max_additions(plan.request.epsilon)
                                     : std::numeric_limits<int>::max()},
        loops_(spreading_loops<Real>(plan.axes(), plan.kernel.support)),
        grid_(plan) {
    const Triple extent = tile_extent(plan.axes(), plan.kernel.support);
    tile_cells_ = extent[0] * extent[1] * extent[2];
    const cpu::Polynomials taps = cpu::fit_kernel(plan.kernel);
    spreading_.terms.resize(taps.degree + 1);
    for (int term = 0; term <= taps.degree; ++term) {
      for (int tap = 0; tap < taps.count; ++tap)
        spreading_.terms[term][tap] = static_cast<Real>(taps.coefficient(tap, term));
    }
  }

  void forward(const Complex* image, Complex* values, const RunContext& context) override {
    grid_.from_image(image, context);
    for (const std::vector<Piece>& pieces : points_.colours) {
      for_each_piece(pieces, context, [&](std::size_t i, Tile& tile) {
        grid_.read_tile(pieces[i].corner, tile.data());
        loops_.gather(spreading_, pieces[i], tile.data(), values);
      });
    }
  }

  void adjoint(const Complex* values, Complex* image, const RunContext& context) override {
    grid_.clear();
    for (const std::vector<Piece>& pieces : points_.colours) {
      // A crowded tile's further pieces wait, so that each cell is summed in one order.
      std::vector<Tile> waiting(pieces.size());
      for_each_piece(pieces, context, [&](std::size_t i, Tile& tile) {
        loops_.spread(spreading_, pieces[i], values, tile.data());
        if (i > 0 && pieces[i].corner == pieces[i - 1].corner) {
          waiting[i] = tile;
        } else {
          grid_.add_tile(pieces[i].corner, tile.data());
        }
      });
      for (std::size_t i = 0; i < pieces.size(); ++i) {
        if (!waiting[i].empty()) grid_.add_tile(pieces[i].corner, waiting[i].data());
      }
    }
    grid_.to_image(image, context);
  }

 private:
  using Tile = BulkVector<std::complex<Real>>;

  template <class Work>
  void for_each_piece(const std::vector<Piece>& pieces, const RunContext& context, Work work) {
    const std::size_t step = std::min(pieces.size() / 64 + 1, pieces_per_task);
    parallel_blocks(pieces.size(), step, [&](std::size_t first, std::size_t end) {
      context.check_stop();
      Tile tile(tile_cells_);
      for (std::size_t i = first; i < end; ++i) work(i, tile);
    });
  }

  TiledPoints points_;
  Spreading<Real> spreading_;
  SpreadingLoops<Real> loops_;
  HostGrid<Real> grid_;
  std::size_t tile_cells_ = 0;
};

/// Nanoseconds of one core with AVX2. Only the ratios matter.
double cost(const Plan& plan) {
  const int support = plan.kernel.support;
  const double vectors = std::pow(support, plan.axes() - 1) * (support + 3) / 4;
  return static_cast<double>(plan.request.points) * (5 + 0.4 * vectors) +
         3.0 * plan.axes() * volume(plan.grid);
}

}  // namespace

double CpuPlan::bytes() const {
  return (in_doubles ? 16 : 8) * volume(grid) +
         4.0 * (axes() + 1) * static_cast<double>(request.points);
}

CpuPlan plan_for_cpu(const Request& request) {
  if (request.epsilon >= min_single_epsilon) {
    const Plan plan = make_plan(request, {1.5e-7, 2e-7, cpu::is_fftw_length, cost});
    if (plan.corner_error <= request.epsilon) return {plan};
  }
  return {make_plan(request, {1e-15, 1e-13, cpu::is_fftw_length, cost}), true};
}

std::unique_ptr<Transform> make_cpu_transform(const CpuPlan& plan, std::span<const double> points) {
  if (plan.in_doubles) return std::make_unique<CpuTransform<double>>(plan, points);
  return std::make_unique<CpuTransform<float>>(plan, points);
}

}  // namespace uvsplat::nufft
