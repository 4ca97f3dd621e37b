#pragma once

#include "engine/core/index_range.hpp"
#include "engine/ops/measurement_operator.hpp"

namespace uvsplat {

/// Grid cells, counted from the origin of the uv plane. They do not wrap at the grid's edges.
struct CellBox {
  IndexRange u;
  IndexRange v;

  bool empty() const { return u.empty() || v.empty(); }
};

inline CellBox hull(const CellBox& a, const CellBox& b) {
  return {hull(a.u, b.u), hull(a.v, b.v)};
}

inline CellBox overlap(const CellBox& a, const CellBox& b) {
  return {overlap(a.u, b.u), overlap(a.v, b.v)};
}

inline CellBox with_even_ends(const CellBox& cells) {
  return {{cells.u.begin & ~1, (cells.u.end + 1) & ~1},
          {cells.v.begin & ~1, (cells.v.end + 1) & ~1}};
}

/// Room for a few w-planes of complex cells, wherever its back end computes.
class Grid {
 public:
  Grid() = default;
  Grid(const Grid&) = delete;
  Grid& operator=(const Grid&) = delete;
  virtual ~Grid() = default;
};

/// Moves prepared samples to and from w-planes. Plane `planes.begin` is in the grid's slot 0, and
/// only a plane's footprint is read or written.
class Gridder {
 public:
  virtual ~Gridder() = default;

  virtual int planes_per_pass() const = 0;
  /// How many products are best gridded together. Their planes share the planes_per_pass() slots.
  virtual int products_per_pass() const { return 1; }
  /// Of a gridder of several products: chooses those that later calls are for. The grid's slots
  /// hold all the planes of the first, then of the second, and so on.
  virtual void choose(IndexRange /*products*/) {}
  /// As MeasurementOperator::leaks. Only then does it degrid several products together.
  virtual bool leaks() const { return false; }
  /// The cells that samples touch in this plane. Its ends are even.
  virtual CellBox footprint(int plane) const = 0;

  /// As MeasurementOperator::reload.
  virtual void reload() = 0;
  /// Chooses what grid() spreads, weighted and divided by the sum of the weights. They must last
  /// until the last grid().
  virtual void select(const Values& values) = 0;
  /// Frees what select() has worked out, once that is gridded.
  virtual void deselect() {}
  /// Whether select_data_and_ones() has grid() put the data in the first half of the slots, and the
  /// ones in the second.
  virtual bool grids_psf_alongside() const { return false; }
  virtual void select_data_and_ones() {}
  virtual void grid(IndexRange planes, Grid& grid, const RunContext& context) = 0;

  /// Zeros, which degrid() then adds to.
  virtual Values start_prediction() = 0;
  /// Adds the conjugate of what these planes hold at each sample to the prediction.
  virtual void degrid(IndexRange planes, const Grid& grid, const RunContext& context) = 0;

  /// Frees what grid() and degrid() work in, until their next call.
  virtual void free_scratch() = 0;
};

/// The linear map T from one w-plane to the sky: Fourier transform, w-screen and taper correction.
class GridTransform {
 public:
  struct Plane {
    int index = 0;
    int slot = 0;
    CellBox footprint;
  };

  virtual ~GridTransform() = default;

  virtual std::unique_ptr<Grid> make_grid(const CellBox& cells, int slots) = 0;
  virtual void clear(Image& image) = 0;
  /// image += Re T plane
  virtual void add_to_image(const Grid& grid, const Plane& plane, Image& image,
                            const RunContext& context) = 0;
  /// plane = Tᵀ image
  virtual void from_image(const Image& image, const Plane& plane, Grid& grid,
                          const RunContext& context) = 0;
  /// Waits for work in flight, so that it is timed under the right stage.
  virtual void finish() = 0;
  /// Frees its working memory, until the next make_grid().
  virtual void free_scratch() = 0;
};

}  // namespace uvsplat
