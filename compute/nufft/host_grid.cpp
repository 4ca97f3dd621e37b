#include "compute/nufft/host_grid.hpp"

#include <algorithm>
#include <cstring>

#include "compute/nufft/spreading.hpp"
#include "engine/core/parallel.hpp"

namespace uvsplat::nufft {
namespace {

/// Added to steps, so that the cells of a column do not all compete for one set of the cache.
constexpr int stagger = 8;
/// Neighbouring lines are transformed together, to use whole cache lines of the grid.
constexpr int bundle = 8;
constexpr std::size_t task_cells = 1 << 15;

/// Calls move(line, element) for `lines` lines, in the order that suits an array's memory.
template <class Move>
void for_each_element(bool contiguous, int lines, int elements, Move move) {
  if (contiguous) {
    for (int line = 0; line < lines; ++line) {
      for (int i = 0; i < elements; ++i) move(line, i);
    }
  } else if (lines == bundle) {
    for (int i = 0; i < elements; ++i) {
      for (int line = 0; line < bundle; ++line) move(line, i);
    }
  } else {
    for (int i = 0; i < elements; ++i) {
      for (int line = 0; line < lines; ++line) move(line, i);
    }
  }
}

}  // namespace

template <class Real>
HostGrid<Real>::HostGrid(const Plan& plan)
    : first_axis_(3 - plan.axes()),
      support_(plan.kernel.support),
      pixels_(as_triple(plan.request.shape)),
      sides_(as_triple(plan.grid)) {
  const std::size_t width = pixels_[2];
  const std::size_t pitch = sides_[2] + stagger;
  image_steps_ = {pixels_[1] * width, width, 1};
  steps_ = {sides_[1] * pitch + stagger, pitch, 1};
  cells_.resize(sides_[0] * steps_[0]);
  for (int axis = 0; axis < plan.axes(); ++axis) {
    const std::vector<double> correction = plan.correction(axis);
    axes_.push_back({cpu::FftwPlan<Real>(plan.grid[axis]), {correction.begin(), correction.end()}});
  }
}

template <class Real>
void HostGrid<Real>::clear() {
  parallel_fill<Real>({reinterpret_cast<Real*>(cells_.data()), 2 * cells_.size()}, 0);
}

/// Calls visit(cells of the grid, their index in the tile, their count) for the tile's rows, cut
/// where they wrap around. A tile that the grid's edge cuts short reaches less far.
template <class Real>
template <class Visit>
void HostGrid<Real>::for_each_run(const Triple& corner, Visit visit) {
  const int axes = 3 - first_axis_;
  const Triple extent = tile_extent(axes, support_);
  Triple reach = extent;
  for (int axis = first_axis_; axis < 3; ++axis)
    reach[axis] -= std::max(corner[axis] + tile_side(axes) - sides_[axis], 0);
  const auto wrapped = [&](int axis, int offset) {
    const int cell = corner[axis] + offset;
    return (cell < sides_[axis] ? cell : cell - sides_[axis]) * steps_[axis];
  };
  const int inside = std::min(reach[2], sides_[2] - corner[2]);
  for (int z = 0; z < reach[0]; ++z) {
    for (int y = 0; y < reach[1]; ++y) {
      Cell* const row = &cells_[wrapped(0, z) + wrapped(1, y)];
      // A tile's rows are too short for the processor to fetch ahead by itself.
      if (z + 1 < reach[0]) {
        const Cell* const next = &cells_[wrapped(0, z + 1) + wrapped(1, y) + corner[2]];
        for (int x = 0; x < inside; x += 64 / sizeof(Cell)) __builtin_prefetch(next + x);
      }
      const int index = (z * extent[1] + y) * extent[2];
      visit(row + corner[2], index, inside);
      if (inside < reach[2]) visit(row, index + inside, reach[2] - inside);
    }
  }
}

template <class Real>
void HostGrid<Real>::add_tile(const Triple& corner, const Cell* tile) {
  for_each_run(corner, [tile](Cell* cells, int index, int count) {
    Real* __restrict const target = reinterpret_cast<Real*>(cells);
    const Real* __restrict const source = reinterpret_cast<const Real*>(tile + index);
    for (int i = 0; i < 2 * count; ++i) target[i] += source[i];
  });
}

template <class Real>
void HostGrid<Real>::read_tile(const Triple& corner, Cell* tile) {
  for_each_run(corner, [tile](const Cell* cells, int index, int count) {
    std::memcpy(tile + index, cells, count * sizeof(Cell));
  });
}

/// Turns pixels into cells along one axis, or back. The axes before it are in cells, and those
/// after it in pixels.
template <class Real>
template <bool Forward, class Source, class Target>
void HostGrid<Real>::transform(int axis, Array<Source> source, Array<Target> target,
                               const RunContext& context) {
  const Axis& along = axes_[axis - first_axis_];
  const int cells = sides_[axis];
  const int pixels = pixels_[axis];
  const int outer = axis == 0 ? 1 : 0;
  const int inner = axis == 2 ? 1 : 2;
  const auto lines_along = [&](int other) { return other < axis ? sides_[other] : pixels_[other]; };
  const int bundles = (lines_along(inner) + bundle - 1) / bundle;
  // FFTW's sign is the forward one, so the adjoint finds pixel x at −x.
  std::vector<int> cell_of(pixels);
  for (int i = 0; i < pixels; ++i)
    cell_of[i] = ((Forward ? i - pixels / 2 : pixels / 2 - i) + cells) % cells;

  const std::size_t pitch = cells + stagger;
  const auto task = [&](std::size_t first, std::size_t end) {
    context.check_stop();
    BulkVector<Cell> input(bundle * pitch), output(bundle * pitch);
    if (Forward) std::ranges::fill(input, Cell{});
    for (std::size_t index = first; index < end; ++index) {
      const auto first_line = static_cast<int>(index % bundles * bundle);
      const int lines = std::min(bundle, lines_along(inner) - first_line);
      const auto element = [&](auto array) {
        return [start = array.first + index / bundles * array.steps[outer] +
                        first_line * array.steps[inner],
                across = array.steps[inner], step = array.steps[axis]](int line, int i) -> auto& {
          return start[line * across + i * step];
        };
      };
      const auto from = element(source);
      const auto to = element(target);
      for_each_element(axis == 2, lines, Forward ? pixels : cells, [&](int line, int i) {
        if constexpr (Forward) {
          input[line * pitch + cell_of[i]] = Cell(from(line, i)) * along.correction[i];
        } else {
          input[line * pitch + i] = from(line, i);
        }
      });
      for (int line = 0; line < lines; ++line)
        along.fft(&input[line * pitch], &output[line * pitch]);
      for_each_element(axis == 2, lines, Forward ? cells : pixels, [&](int line, int i) {
        if constexpr (Forward) {
          to(line, i) = output[line * pitch + i];
        } else {
          to(line, i) = Target(output[line * pitch + cell_of[i]] * along.correction[i]);
        }
      });
    }
  };
  parallel_blocks(std::size_t{1} * lines_along(outer) * bundles, task_cells / (bundle * cells) + 4,
                  task);
}

template <class Real>
void HostGrid<Real>::from_image(const Complex* image, const RunContext& context) {
  const Array<Cell> grid{cells_.data(), steps_};
  transform<true>(first_axis_, Array<const Complex>{image, image_steps_}, grid, context);
  for (int axis = first_axis_ + 1; axis < 3; ++axis) transform<true>(axis, grid, grid, context);
}

template <class Real>
void HostGrid<Real>::to_image(Complex* image, const RunContext& context) {
  const Array<Cell> grid{cells_.data(), steps_};
  for (int axis = 2; axis > first_axis_; --axis) transform<false>(axis, grid, grid, context);
  transform<false>(first_axis_, grid, Array<Complex>{image, image_steps_}, context);
}

template class HostGrid<float>;
template class HostGrid<double>;

}  // namespace uvsplat::nufft
