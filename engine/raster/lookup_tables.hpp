#pragma once

#include "engine/gpu/commands.hpp"
#include "engine/raster/table_contents.hpp"

namespace uvsplat::raster {

/// The filtered textures that lookup.glsl samples.
class LookupTables {
 public:
  LookupTables(gpu::Device& device, const ImagingPlan& plan, const SpriteLayout& layout);

  const gpu::Texture* kernel() const { return &kernel_; }
  const gpu::Texture* planes() const { return &planes_; }
  /// A shader that includes lookup.glsl, for these tables.
  gpu::Shader shader(std::string_view spirv) const { return {spirv, constants_}; }

 private:
  LookupTables(gpu::Device& device, const TableContents& contents);

  gpu::Texture kernel_;
  gpu::Texture planes_;
  std::vector<std::int32_t> constants_;
};

}  // namespace uvsplat::raster
