#pragma once

#include <memory>

#include "compute/methods/projection/convolver.hpp"
#include "engine/gpu/commands.hpp"
#include "engine/gpu/device.hpp"

namespace uvsplat {
class RowTransform;
}

namespace uvsplat::projection {

/// Whether the texture unit interpolates, and not the shader.
bool filters_in_hardware(const gpu::Device& device);

/// A set's kernels in a texture: a volume where one is large enough, and otherwise layers. Texel
/// (i, j) lies i and j entries from the centre along v and u. The planes of the quadrant ahead of
/// the centre come first, and unless they are even, those behind it along v, u and both.
class DeviceTable final : public KernelTable {
 public:
  DeviceTable(gpu::Device& device, const ProjectionPlan& plan, const KernelSet& set);

  const gpu::Texture& texture() const { return texture_; }

 private:
  gpu::Texture texture_;
};

/// Makes tables on the device, in batches of planes through VkFFT.
class TableMaker {
 public:
  TableMaker(gpu::Device& device, const ProjectionPlan& plan);

  std::unique_ptr<DeviceTable> make(const KernelSet& set, std::span<const ScreenPoint> screen,
                                    const RunContext& context);

 private:
  void transform_lines(glsl::TableParameters pass, const gpu::BufferRange& source,
                       const gpu::BufferRange& target, const RunContext& context);

  gpu::Device& device_;
  const ProjectionPlan& plan_;
  int phases_;
  std::shared_ptr<RowTransform> transform_;
};

}  // namespace uvsplat::projection
