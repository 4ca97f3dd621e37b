#pragma once

#include "engine/raster/canvas_gridder.hpp"
#include "engine/raster/opengl/sample_buffers.hpp"

namespace uvsplat::gl {

/// One tile of a few w-planes on the device, and the raster shaders that draw to and read from it.
/// Slots count planes from the first of a pass.
class SpriteCanvas {
 public:
  SpriteCanvas(const Context& gl, Programs& programs, const ImagingPlan& plan,
               const raster::SpriteLayout& layout);

  /// Sets the sums of these cells, which lie in one tile, to zero.
  void begin_tile(const CellBox& cells, int slots);
  /// Draws one round of a batch's sprites, and adds the canvas to the tile's sums.
  void add_round(const raster::Batch& batch, const SampleBuffers::Arrays& arrays,
                 const raster::SpriteGroup& round, IndexRange planes);
  /// Shows `use` a slot's sums, with a row for each u of the tile's cells.
  void read_tile(int slot, const std::function<void(const Complex*)>& use) const;

  /// Copies cells to the canvas from rows that lie `pitch` cells apart.
  void load(const raster::Batch& batch, const CellBox& cells, int slot, const Complex* first,
            std::size_t pitch);
  /// Adds what the canvas holds to the prediction of one slab's samples.
  void gather(const SampleBuffers::Arrays& arrays, const raster::SlabPart& slab, IndexRange planes);

 private:
  SpriteCanvas(Programs& programs, const raster::TableContents& tables, bool filtered, int touched,
               int slots);

  void bind_samples(const SampleBuffers::Arrays& arrays) const;
  void draw(const SampleBuffers::Arrays& arrays, const raster::SpriteGroup& round,
            const gpu::Rectangle& pixels, IndexRange planes);
  BufferRange sums(int slot) const;

  Programs& programs_;
  Constants constants_;
  int touched_;
  Object kernel_table_;
  Object plane_table_;
  Object canvas_;
  std::vector<Object> framebuffers_;  ///< For one plane, two and so on.
  Object point_layout_ = make_point_layout();
  TexelView records_{GL_RGBA32UI};
  TexelView addresses_{GL_R32UI};
  Buffer sums_;
  Buffer lost_digits_;
  CellBox tile_;
  bool compensated_ = false;
};

}  // namespace uvsplat::gl
