#pragma once

#include "engine/raster/batches.hpp"
#include "engine/raster/opengl/context.hpp"
#include "engine/raster/opengl/programs.hpp"

namespace uvsplat::gl {

inline int workgroups_for(int invocations) {
  return (invocations + glsl::raster_workgroup - 1) / glsl::raster_workgroup;
}

/// The sorted samples and their sprites, in OpenGL's buffers for every major cycle.
class SampleBuffers {
 public:
  /// One batch's arrays.
  struct Arrays {
    BufferRange records, addresses, measured, prediction, sprites;
  };

  SampleBuffers(const Context& gl, Programs& programs, const SampleSet& samples,
                const ImagingPlan& plan, const raster::SpriteLayout& layout,
                const RunContext& context);

  const std::vector<raster::Batch>& batches() const { return batches_; }
  const Arrays& arrays(std::size_t batch) const { return arrays_[batch]; }

  // As a Gridder's.
  void reload();
  void select(Visibilities which);
  void clear_prediction();
  void forget_prediction() { predicted_ = false; }
  std::vector<BulkVector<Complex>> prediction() const;

 private:
  /// A buffer that holds several batches, so that all the threads can fill one mapping.
  struct Page {
    IndexRange batches;
    Buffer buffer;
  };

  void add_page();

  Programs& programs_;
  const SampleSet& samples_;
  raster::SpriteLayout layout_;
  double n_centre_;
  std::vector<std::vector<double>> scales_;
  BulkVector<ChannelRun> runs_;
  std::vector<raster::Batch> batches_;
  std::vector<Arrays> arrays_;
  std::vector<Page> pages_;
  TexelView measured_{GL_RGBA32F};
  TexelView prediction_{GL_RG32F};
  Visibilities selected_ = Visibilities::data;
  bool predicted_ = false;
};

}  // namespace uvsplat::gl
