#pragma once

#include <functional>
#include <string_view>

#include "engine/gpu/device_grid.hpp"
#include "engine/ops/gridder.hpp"
#include "engine/raster/device_samples.hpp"
#include "engine/raster/lookup_tables.hpp"

namespace uvsplat::raster {

/// What the Vulkan gridders share. Each spreads a batch's samples on a canvas in its own way, and
/// this adds the canvas to the grid, keeps the samples on the device, and degrids.
class CanvasGridder : public Gridder {
 public:
  void choose(IndexRange products) override { products_ = products; }
  int planes_per_pass() const override { return layout_.planes_per_pass; }
  CellBox footprint(int plane) const override { return samples_.footprint(plane); }
  void reload() override { samples_.reload(); }
  void select(const Values& values) override { samples_.select(products_, values); }
  void grid(IndexRange planes, Grid& grid, const RunContext& context) override;
  Values start_prediction() override { return samples_.start_prediction(products_.begin); }
  void degrid(IndexRange planes, const Grid& grid, const RunContext& context) override;
  void free_scratch() override;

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

  /// The derived class sorts the samples.
  CanvasGridder(gpu::Device& device, const ImagingPlan& plan, ProductSets products,
                const SpriteLayout& layout, gpu::TextureKind kind);

  /// Spreads a batch's samples that touch these planes, and flushes after each round.
  virtual void spread(std::size_t batch, IndexRange planes, const Flush& flush) = 0;

  const gpu::Texture& canvas();

  gpu::Device& device_;
  gpu::Commands& commands_;
  /// Where a window's frames wait behind a slow device, work is submitted in pieces of about so
  /// many samples; otherwise 0. The order of the sums, and so the result, is the same.
  int piece_samples_;
  int touched_;
  SpriteLayout layout_;
  LookupTables tables_;
  DeviceSamples samples_;
  IndexRange products_{0, 1};

 private:
  void add_to_grid(const Batch& batch, const Spread& spread, IndexRange planes,
                   const gpu::DeviceGrid& grid, bool compensated);
  void load_canvas(const Batch& batch, const CellBox& needed, IndexRange planes,
                   const gpu::DeviceGrid& grid);
  void predict(std::size_t batch, const SlabPart& slab, IndexRange planes);

  gpu::TextureKind canvas_kind_;
  std::unique_ptr<gpu::Texture> canvas_;
  gpu::Buffer lost_digits_;
};

inline constexpr std::size_t canvas_plane_bytes = std::size_t{32} * canvas_side * canvas_side;

/// Where these cells lie on the batch's canvas.
gpu::Rectangle pixels_of(const Batch& batch, const CellBox& cells, Shift shift = {});

}  // namespace uvsplat::raster
