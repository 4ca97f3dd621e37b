#include "compute/cpu/cpu_gridder.hpp"

#include <algorithm>
#include <limits>
#include <optional>

#include "compute/cpu/cpu_grid.hpp"
#include "compute/cpu/padded_scales.hpp"
#include "compute/cpu/tile_kernels.hpp"
#include "engine/core/parallel.hpp"

namespace uvsplat::cpu {
namespace {

constexpr std::size_t tiles_a_task = 8;
/// How many parts of a crowded tile are in memory at once.
constexpr std::size_t parts_at_once = 64;

template <class Real>
int max_hits(double epsilon) {
  constexpr int never = std::numeric_limits<std::uint16_t>::max();
  return std::is_same_v<Real, double> ? never : max_additions(epsilon);
}

template <class Real>
class CpuGridder final : public Gridder {
 public:
  CpuGridder(const ImagingPlan& plan, const SampleSet& samples, const RunContext& context)
      : inputs_{samples, plan, Binning(plan, tile_cells, 1), max_hits<Real>(plan.epsilon)},
        plane_weights_(fit_plane_weights(plan.planes, plan.epsilon)),
        runs_(sort_samples(samples, inputs_.binning, context)),
        colours_(make_tiles(runs_)),
        footprints_(plan.planes.count()) {
    const Polynomials kernel = fit_kernel(plan.kernel);
    inputs_.kernel_degree = kernel.degree;
    inputs_.kernel_coefficients.assign(kernel.coefficients.begin(), kernel.coefficients.end());
    for (int entry = 0; plan.oversampling > 0 && entry <= plan.oversampling; ++entry) {
      for (int tap = 0; tap < plan.kernel.support; ++tap) {
        inputs_.kernel_table.push_back(
            static_cast<Real>(plan.kernel.tap(tap, 1.0 * entry / plan.oversampling)));
      }
    }
    for (const SampleChunk& chunk : samples)
      inputs_.inverse_wavelengths.push_back(padded_scales(chunk));
    for (const std::vector<Tile>& tiles : colours_) {
      for (const Tile& tile : tiles) add_footprint(tile);
    }
    CpuGridder::reload();
  }

  int planes_per_pass() const override { return tile_slots; }
  CellBox footprint(int plane) const override { return footprints_[plane]; }

  void reload() override {
    const double total = total_weight(inputs_.samples);
    inputs_.weight_scale = total > 0 ? 1 / total : 0;
  }

  void select(const Values& values) override {
    inputs_.values = {values, inputs_.samples};
    inputs_.with_psf = false;
  }

  void deselect() override { inputs_.values = {}; }

  bool grids_psf_alongside() const override { return true; }
  void select_data_and_ones() override {
    select(Values::data());
    inputs_.with_psf = true;
  }

  void grid(IndexRange planes, Grid& any_grid, const RunContext& context) override {
    auto& grid = dynamic_cast<CpuGrid<Real>&>(any_grid);
    const Pass pass = plan_pass(planes, inputs_.with_psf);
    for (int slot = 0; slot < tile_slots; ++slot) {
      if (pass.plane_in[slot] < 0) continue;
      const CellBox& cells = footprints_[pass.plane_in[slot]];
      if (cells.empty()) continue;
      const std::size_t count = (cells.u.size() - 1) * grid.pitch() + cells.v.size();
      parallel_fill(std::span(grid.at(slot, cells.u.begin, cells.v.begin), count), {});
    }
    for (const std::vector<Tile>& tiles : colours_) {
      for_each_tile(tiles, pass, context,
                    [&](const Tile& tile, Pieces pieces, TileBuffer<Real>& buffer) {
                      spread(pieces, pass, buffer);
                      tile_kernels<Real>().add_to_grid(buffer, window(grid, tile, pieces, pass));
                    });
    }
  }

  Values start_prediction() override {
    HostArray<Real>::renew(inputs_.prediction, inputs_.samples);
    return Values::holding(inputs_.prediction);
  }

  void degrid(IndexRange planes, const Grid& any_grid, const RunContext& context) override {
    const auto& grid = dynamic_cast<const CpuGrid<Real>&>(any_grid);
    const Pass pass = plan_pass(planes, false);
    parallel_for(colours_.size(), [&](std::size_t colour) {
      for_each_tile(colours_[colour], pass, context,
                    [&](const Tile& tile, Pieces pieces, TileBuffer<Real>& buffer) {
                      tile_kernels<Real>().load_from_grid(buffer, window(grid, tile, pieces, pass));
                      const std::vector<Pieces> parts = in_parts(pieces);
                      parallel_for(parts.size(), [&](std::size_t i) {
                        for (const Piece& piece : parts[i])
                          tile_kernels<Real>().gather(inputs_, piece, pass.weights_of(piece),
                                                      buffer);
                      });
                    });
    });
  }

  void free_scratch() override {
    inputs_.values = {};
    inputs_.prediction.reset();
  }

 private:
  using Pieces = std::span<const Piece>;

  struct Pass {
    std::array<int, tile_slots> plane_in{};  ///< −1 for an unused slot.
    IndexRange slabs;                        ///< Those that touch its planes.
    std::vector<SlotWeights<Real>> weights;

    const SlotWeights<Real>& weights_of(const Piece& piece) const {
      return weights[piece.slab - slabs.begin];
    }
  };

  int touched() const { return plane_weights_.count; }

  CellBox cells_of(const Tile& tile) const {
    const int u = inputs_.binning.cell(tile.y);
    const int v = inputs_.binning.cell(tile.x);
    return {{u, u + tile_side(inputs_.support())}, {v, v + tile_side(inputs_.support())}};
  }

  void add_footprint(const Tile& tile) {
    int plane = 0;
    for (const Piece& piece : tile.pieces) {
      for (plane = std::max(plane, piece.slab); plane < piece.slab + touched(); ++plane) {
        footprints_[plane] = hull(footprints_[plane], cells_of(tile));
      }
    }
  }

  Pass plan_pass(IndexRange planes, bool twice) const {
    Pass pass{.slabs = {planes.begin - touched() + 1, planes.end}};
    for (int slot = 0; slot < tile_slots; ++slot) {
      const int plane = planes.begin + (twice ? slot % (tile_slots / 2) : slot);
      pass.plane_in[slot] = plane < planes.end ? plane : -1;
    }
    for (int slab = pass.slabs.begin; slab < pass.slabs.end; ++slab) {
      SlotWeights<Real>& weights =
          pass.weights.emplace_back(SlotWeights<Real>{plane_weights_.degree});
      for (int term = 0; term <= weights.degree; ++term) {
        for (int lane = 0; lane < 2 * cell_reals; ++lane) {
          const int plane = pass.plane_in[lane / 2 % tile_slots];
          const bool used = plane >= 0 && plane >= slab && plane < slab + touched();
          weights.coefficients.push_back(
              used ? static_cast<Real>(plane_weights_.coefficient(plane - slab, term)) : 0);
        }
      }
    }
    return pass;
  }

  template <class AnyGrid>
  auto window(AnyGrid& grid, const Tile& tile, Pieces pieces, const Pass& pass) const {
    GridWindow<std::remove_pointer_t<decltype(grid.at(0, 0, 0))>> window{.pitch = grid.pitch()};
    const CellBox cells = cells_of(tile);
    for (int slot = 0; slot < tile_slots; ++slot) {
      const int plane = pass.plane_in[slot];
      const auto touches = [&](const Piece& piece) {
        return plane >= piece.slab && plane < piece.slab + touched();
      };
      if (std::ranges::any_of(pieces, touches))
        window.corners[slot] = grid.at(slot, cells.u.begin, cells.v.begin);
    }
    return window;
  }

  /// Calls visit(tile, its pieces in this pass, a private buffer) on all threads.
  template <class Visitor>
  void for_each_tile(const std::vector<Tile>& tiles, const Pass& pass, const RunContext& context,
                     Visitor&& visit) const {
    parallel_blocks(tiles.size(), tiles_a_task, [&](std::size_t first, std::size_t end) {
      context.check_stop();
      std::optional<TileBuffer<Real>> buffer;
      for (const Tile& tile : std::span(tiles).subspan(first, end - first)) {
        const Pieces pieces(
            std::ranges::lower_bound(tile.pieces, pass.slabs.begin, {}, &Piece::slab),
            std::ranges::lower_bound(tile.pieces, pass.slabs.end, {}, &Piece::slab));
        if (pieces.empty()) continue;
        if (!buffer) buffer.emplace(inputs_.support());
        visit(tile, pieces, *buffer);
      }
    });
  }

  /// Cuts a crowded tile's work, so that the dense core keeps every thread busy.
  static std::vector<Pieces> in_parts(Pieces pieces) {
    std::vector<Pieces> parts;
    for (std::size_t first = 0, end = 0; first < pieces.size(); first = end) {
      for (int samples = 0; end < pieces.size() && samples < piece_samples;)
        samples += pieces[end++].samples;
      parts.push_back(pieces.subspan(first, end - first));
    }
    return parts;
  }

  void spread(Pieces pieces, const Pass& pass, TileBuffer<Real>& total) const {
    const auto spread_part = [&](Pieces part, TileBuffer<Real>& buffer) {
      for (const Piece& piece : part)
        tile_kernels<Real>().spread(inputs_, piece, pass.weights_of(piece), buffer);
    };
    const std::vector<Pieces> parts = in_parts(pieces);
    total.hits.fill(0);
    if (parts.size() == 1) spread_part(pieces, total);
    for (std::size_t first = 0; parts.size() > 1 && first < parts.size(); first += parts_at_once) {
      std::vector<std::vector<double>> sums(std::min(parts_at_once, parts.size() - first));
      parallel_for(sums.size(), [&](std::size_t i) {
        TileBuffer<Real> buffer(inputs_.support());
        spread_part(parts[first + i], buffer);
        buffer.spill();
        sums[i] = std::move(buffer.spilled);
      });
      total.spilled.resize(total.cells.size());
      for (const std::vector<double>& sum : sums)
        std::ranges::transform(total.spilled, sum, total.spilled.begin(), std::plus());
    }
    for (std::size_t i = 0; i < total.spilled.size(); ++i)
      total.cells[i] += static_cast<Real>(total.spilled[i]);
    total.spilled.clear();
  }

  TileInputs<Real> inputs_;
  Polynomials plane_weights_;
  BulkVector<ChannelRun> runs_;
  ColouredTiles colours_;
  std::vector<CellBox> footprints_;
};

}  // namespace

std::unique_ptr<Gridder> make_gridder(const ImagingPlan& plan, const SampleSet& samples,
                                      const RunContext& context) {
  if (plan.epsilon < min_single_epsilon)
    return std::make_unique<CpuGridder<double>>(plan, samples, context);
  return std::make_unique<CpuGridder<float>>(plan, samples, context);
}

}  // namespace uvsplat::cpu
