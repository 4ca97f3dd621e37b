#include "compute/nufft/tiled_points.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "compute/nufft/transform.hpp"
#include "engine/core/parallel.hpp"

namespace uvsplat::nufft {
namespace {

constexpr std::size_t piece_points = 32768;
constexpr int turn_bits = 45;
constexpr auto steps_per_turn = static_cast<double>(std::uint64_t{1} << turn_bits);

/// Finds a point's tile and its places there. Angles are fixed-point numbers, which wrap for free.
template <int Axes>
class Placer {
 public:
  explicit Placer(const Plan& plan) {
    for (int axis = 0; axis < Axes; ++axis) {
      cells_[axis] = plan.grid[axis];
      tiles_[axis] = (plan.grid[axis] + side - 1) / side;
      start_[axis] = std::llround(plan.kernel.start(0) / plan.grid[axis] * steps_per_turn);
    }
  }

  std::size_t operator()(const double* point, std::array<std::uint32_t, Axes>& places) const {
    constexpr int place_bits = fraction_bits + std::countr_zero(unsigned{side});
    std::size_t tile = 0;
#pragma GCC unroll 3
    for (int axis = 0; axis < Axes; ++axis) {
      const auto steps = static_cast<std::int64_t>(in_turns(point[axis]) * steps_per_turn);
      const std::uint64_t turn = (steps + start_[axis]) & ((std::int64_t{1} << turn_bits) - 1);
      const std::uint64_t position = turn * cells_[axis] >> (turn_bits - fraction_bits);
      tile = tile * tiles_[axis] + (position >> place_bits);
      places[axis] = position % (std::uint64_t{1} << place_bits);
    }
    return tile;
  }

 private:
  static constexpr int side = tile_side(Axes);
  std::array<std::uint64_t, Axes> cells_, tiles_;
  std::array<std::int64_t, Axes> start_;
};

/// A counting sort, which places each point twice to save memory. Returns where each tile ends.
template <int Axes>
std::vector<std::uint32_t> sort_by_tile(std::span<const double> points, const Plan& plan,
                                        std::size_t tiles, TiledPoints& sorted) {
  const std::size_t count = points.size() / Axes;
  const std::size_t part_size = std::max({count / 64 + 1, 4 * tiles, std::size_t{1} << 16});
  std::vector next(count / part_size + 1, std::vector<std::uint32_t>(tiles));
  const auto for_each_point = [&](auto visit) {
    parallel_blocks(count, part_size, [&](std::size_t first, std::size_t end) {
      const Placer<Axes> placer(plan);
      std::uint32_t* const counters = next[first / part_size].data();
      std::array<std::uint32_t, Axes> places;
      for (std::size_t i = first; i < end; ++i) {
        const std::size_t tile = placer(&points[i * Axes], places);
        visit(i, counters[tile]++, places);
      }
    });
  };
  for_each_point([](auto... /*unused*/) {});
  std::uint32_t total = 0;
  for (std::size_t tile = 0; tile < tiles; ++tile) {
    for (auto& part : next) total += std::exchange(part[tile], total);
  }
  for_each_point([&](std::size_t index, std::size_t at, const auto& places) {
    sorted.indices[at] = index;
    for (int axis = 0; axis < Axes; ++axis) sorted.places[at * Axes + axis] = places[axis];
  });
  return next.back();
}

}  // namespace

TiledPoints::TiledPoints(std::span<const double> points, const Plan& plan)
    : indices(plan.request.points), places(points.size()), colours(3 * 3 * 3) {
  const int side = tile_side(plan.axes());
  Triple tiles = as_triple(plan.grid);
  for (int& length : tiles) length = (length + side - 1) / side;
  const std::size_t count = std::size_t{1} * tiles[0] * tiles[1] * tiles[2];
  const std::vector<std::uint32_t> ends =
      (plan.axes() == 2 ? sort_by_tile<2> : sort_by_tile<3>)(points, plan, count, *this);

  std::size_t first = 0;
  for (std::size_t tile = 0; tile < count; ++tile) {
    Triple corner{};
    int colour = 0;
    std::size_t rest = tile;
    for (int axis = 2; axis >= 0; rest /= tiles[axis--]) {
      const auto index = static_cast<int>(rest % tiles[axis]);
      corner[axis] = index * side;
      // The last of an odd number of tiles reaches around to the first.
      colour = 3 * colour + (index % 2 == 0 && index + 1 == tiles[axis] ? 2 : index % 2);
    }
    while (first < ends[tile]) {
      const std::size_t size = std::min(ends[tile] - first, piece_points);
      colours[colour].push_back({corner, first, static_cast<int>(size)});
      first += size;
    }
  }
  std::erase_if(colours, [](const auto& pieces) { return pieces.empty(); });
}

}  // namespace uvsplat::nufft
