#pragma once

#include <functional>
#include <string_view>

#include "engine/gpu/device_grid.hpp"
#include "engine/raster/device_samples.hpp"
#include "engine/raster/lookup_tables.hpp"

namespace uvsplat::raster {

/// What the Vulkan gridders share. Each spreads a batch's samples on a canvas in its own way, and
/// this adds the canvas to the grid, keeps the samples on the device, and degrids.
class CanvasGridder : public Gridder {
 public:
  int planes_per_pass() const override { return layout_.planes_per_pass; }
  CellBox footprint(int plane) const override { return footprints_[plane]; }
  void reload() override { samples_.reload(); }
  void select(Visibilities which) override { samples_.select(which); }
  void grid(IndexRange planes, Grid& grid, const RunContext& context) override;
  void clear_prediction() override { samples_.clear_prediction(); }
  void degrid(IndexRange planes, const Grid& grid, const RunContext& context) override;
  std::vector<BulkVector<Complex>> prediction() override { return samples_.prediction(); }

 protected:
  /// What a round has added to the canvas, and how to read it.
  struct Spread {
    int round = 0;
    CellBox cells;
    std::string_view resolver;  ///< A shader that includes resolve.glsl.
    gpu::Binding canvas;
    Shift shift;
  };
  using Flush = std::function<void(const Spread&)>;

  /// Sorts the samples. The derived class arranges them further if it likes, and uploads them.
  CanvasGridder(gpu::Device& device, const ImagingPlan& plan, const SampleSet& samples,
                const SpriteLayout& layout, gpu::TextureKind kind, const RunContext& context);

  /// Spreads a batch's samples that touch these planes, and flushes after each round.
  virtual void spread(std::size_t batch, IndexRange planes, const Flush& flush) = 0;

  gpu::Commands& commands_;
  /// Where a window's frames wait behind a slow device, work is submitted in pieces of about so
  /// many samples; otherwise 0. The order of the sums, and so the result, is the same.
  int piece_samples_;
  int touched_;
  SpriteLayout layout_;
  LookupTables tables_;
  DeviceSamples samples_;
  gpu::Texture canvas_;

 private:
  void add_to_grid(const Batch& batch, const Spread& spread, IndexRange planes,
                   const gpu::DeviceGrid& grid, bool compensated);
  void load_canvas(const Batch& batch, const CellBox& needed, IndexRange planes,
                   const gpu::DeviceGrid& grid);
  void predict(std::size_t batch, const SlabPart& slab, IndexRange planes);

  gpu::Buffer lost_digits_;
  std::vector<CellBox> footprints_;
};

inline constexpr std::size_t canvas_plane_bytes = std::size_t{32} * canvas_side * canvas_side;

/// Where these cells lie on the batch's canvas.
gpu::Rectangle pixels_of(const Batch& batch, const CellBox& cells, Shift shift = {});

}  // namespace uvsplat::raster
