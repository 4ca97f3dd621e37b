#include "jobs/mri/burs.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <Eigen/Eigenvalues>

#include "engine/core/parallel.hpp"
#include "engine/core/units.hpp"
#include "jobs/mri/convex_cell.hpp"

namespace uvsplat::mri {
namespace {

using Cell = std::array<int, 3>;

/// The whole-number offsets no longer than `radius`, with zero first.
std::vector<Cell> offsets_within(double radius, std::size_t axes) {
  const auto reach = static_cast<int>(radius);
  const int depth = axes == 3 ? reach : 0;
  std::vector<Cell> offsets(1);
  for (int x = -reach; x <= reach; ++x) {
    for (int y = -reach; y <= reach; ++y) {
      for (int z = -depth; z <= depth; ++z) {
        const int squared = x * x + y * y + z * z;
        if (squared > 0 && squared <= radius * radius) offsets.push_back({x, y, z});
      }
    }
  }
  return offsets;
}

/// The samples, sorted by the nearest point of the grid.
class Buckets {
 public:
  Buckets(const Trajectory& trajectory, double radius)
      : trajectory_(trajectory),
        radius_(radius),
        // The last row of buckets also holds samples that are up to a cycle beyond it.
        around_(offsets_within(radius + std::sqrt(trajectory.axes()), trajectory.axes())),
        starts_(trajectory.pixels() + 1),
        samples_(trajectory.samples()) {
    std::ranges::copy(trajectory.shape, sides_.begin());
    for (std::size_t i = 0; i < samples_.size(); ++i)
      ++starts_[index(nearest(trajectory.place(i)))];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (std::size_t i = samples_.size(); i-- > 0;)
      samples_[--starts_[index(nearest(trajectory.place(i)))]] = i;
  }

  /// Those within the radius of a point of the grid.
  std::vector<std::size_t> near(const Vector& point) const {
    const Cell centre = nearest(point);
    std::vector<std::size_t> found;
    for (Cell cell : around_) {
      bool inside = true;
      for (int axis = 0; axis < 3; ++axis) {
        cell[axis] += centre[axis];
        inside = inside && cell[axis] >= 0 && cell[axis] < sides_[axis];
      }
      if (!inside) continue;
      for (std::size_t i = starts_[index(cell)]; i < starts_[index(cell) + 1]; ++i) {
        const Vector offset = difference(trajectory_.place(samples_[i]), point);
        if (dot(offset, offset) <= radius_ * radius_) found.push_back(samples_[i]);
      }
    }
    return found;
  }

 private:
  Cell nearest(const Vector& place) const {
    Cell cell{};
    for (int axis = 0; axis < 3; ++axis) {
      cell[axis] = std::clamp(static_cast<int>(std::lround(place[axis])) + sides_[axis] / 2, 0,
                              sides_[axis] - 1);
    }
    return cell;
  }

  std::size_t index(const Cell& cell) const {
    return (static_cast<std::size_t>(cell[0]) * sides_[1] + cell[1]) * sides_[2] + cell[2];
  }

  const Trajectory& trajectory_;
  double radius_;
  Cell sides_{1, 1, 1};
  std::vector<Cell> around_;
  std::vector<std::size_t> starts_;
  std::vector<std::size_t> samples_;
};

/// How a sample at this offset from the block's centre follows from the block's grid points.
void fill_sincs(const Vector& offset, const std::vector<Cell>& block, int reach, double* row) {
  std::vector<Vector> sincs(2 * reach + 1);
  for (int step = -reach; step <= reach; ++step) {
    for (int axis = 0; axis < 3; ++axis) {
      const double angle = pi * (offset[axis] - step);
      sincs[step + reach][axis] = angle == 0 ? 1 : std::sin(angle) / angle;
    }
  }
  for (const Cell& cell : block)
    *row++ = sincs[cell[0] + reach][0] * sincs[cell[1] + reach][1] * sincs[cell[2] + reach][2];
}

/// The first row of the truncated pseudo-inverse of A, given Aᵀ. The singular vectors come from the
/// smaller of AAᵀ and AᵀA, which doubles can afford at any useful cutoff.
Eigen::VectorXd centre_row(const Eigen::MatrixXd& transposed, double cutoff) {
  const bool few_samples = transposed.cols() <= transposed.rows();
  const Eigen::MatrixXd tall = few_samples ? transposed : Eigen::MatrixXd(transposed.transpose());
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(
      Eigen::MatrixXd(tall.transpose().lazyProduct(tall)));
  const Eigen::VectorXd& squares = solver.eigenvalues();
  // Far from every sample even the largest is rounding, so the cutoff is never of less than 1.
  const double min_square = cutoff * cutoff * std::max(squares.maxCoeff(), 1.0);
  Eigen::VectorXd sum = Eigen::VectorXd::Zero(squares.size());
  for (Eigen::Index i = 0; i < squares.size(); ++i) {
    if (squares[i] < min_square) continue;
    const auto vector = solver.eigenvectors().col(i);
    sum += vector * ((few_samples ? tall.row(0).dot(vector) : vector[0]) / squares[i]);
  }
  return few_samples ? sum : Eigen::VectorXd(tall.lazyProduct(sum));
}

}  // namespace

Values resample_by_blocks(const KSpace& kspace, const BursOptions& options,
                          const RunContext& context) {
  const Trajectory& trajectory = kspace.trajectory;
  const Trajectory grid = cartesian_grid(trajectory.shape);
  const Buckets buckets(trajectory, options.sample_radius);
  const std::vector<Cell> block = offsets_within(options.grid_radius, trajectory.axes());
  Values resampled(kspace.coils() * grid.samples());
  parallel_blocks(grid.samples(), 64, [&](std::size_t first, std::size_t end) {
    context.check_stop();
    for (std::size_t point = first; point < end; ++point) {
      const std::vector<std::size_t> samples = buckets.near(grid.place(point));
      if (samples.empty()) continue;
      Eigen::MatrixXd transposed(block.size(), samples.size());
      for (std::size_t i = 0; i < samples.size(); ++i) {
        fill_sincs(difference(trajectory.place(samples[i]), grid.place(point)), block,
                   static_cast<int>(options.grid_radius), transposed.data() + i * block.size());
      }
      const Eigen::VectorXd row = centre_row(transposed, options.cutoff);
      for (std::size_t coil = 0; coil < kspace.coils(); ++coil) {
        const std::complex<float>* values = &kspace.values[coil * trajectory.samples()];
        std::complex<double> sum;
        for (Eigen::Index i = 0; i < row.size(); ++i)
          sum += row[i] * std::complex<double>(values[samples[i]]);
        resampled[coil * grid.samples() + point] = std::complex<float>(sum);
      }
    }
  });
  return resampled;
}

}  // namespace uvsplat::mri
