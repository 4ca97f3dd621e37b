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

  SampleBuffers(Context& gl, Programs& programs, const SampleSet& samples, const ImagingPlan& plan,
                const raster::SpriteLayout& layout, const RunContext& context);

  const std::vector<raster::Batch>& batches() const { return batches_; }
  const Arrays& arrays(std::size_t batch) const { return arrays_[batch]; }

  // As a Gridder's.
  void reload();
  void select(const Values& values);
  Values start_prediction();
  void free_scratch();

 private:
  /// A buffer that holds several batches, so that all the threads can fill one mapping.
  struct Page {
    IndexRange batches;
    Buffer buffer;
  };

  struct Prediction;

  void add_page();
  void write_taylor_weights(double reference_hz);

  Context& gl_;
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
  TexelView weights_{GL_R32UI};
  /// Values share these, but are not destroyed with the context current.
  std::vector<std::shared_ptr<Prediction>> predictions_;
  std::vector<Buffer> taylor_weights_;  ///< For each batch, when first needed.
  double reference_hz_ = 0;
  bool holds_data_ = true;  ///< In the records.
};

}  // namespace uvsplat::gl
