#include "engine/raster/lookup_tables.hpp"

#include "engine/gpu/device.hpp"

namespace uvsplat::raster {
namespace {

bool hardware_filter(const gpu::Device& device) {
  return device.info().float_filtering && !device.strict();
}

gpu::TextureShape shape_of(const TableTexels& table, const gpu::Device& device) {
  return {gpu::TextureKind::tables, gpu::TexelFormat::rgba32f, table.width, 1, table.layers,
          hardware_filter(device)};
}

}  // namespace

LookupTables::LookupTables(gpu::Device& device, const ImagingPlan& plan, const SpriteLayout& layout)
    : LookupTables(device, TableContents(plan, layout, hardware_filter(device))) {}

LookupTables::LookupTables(gpu::Device& device, const TableContents& contents)
    : kernel_(device, shape_of(contents.kernel, device), contents.kernel.texels),
      planes_(device, shape_of(contents.planes, device), contents.planes.texels),
      constants_(contents.constants) {}

}  // namespace uvsplat::raster
