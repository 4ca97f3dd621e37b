#include "compute/vulkan/pixel_scan.hpp"

#include <stdexcept>

#include "compute/cpu/pixel_rows.hpp"

namespace uvsplat {

PixelScan::PixelScan(gpu::Device& device, const Image& image, const Image* mask)
    : device_(device), image_(on_device(image)), mask_(mask ? &on_device(*mask) : nullptr) {
  const ImageGeometry& geometry = image.geometry();
  if (mask && mask->geometry() != geometry) {
    throw std::logic_error("a mask's geometry differs from its image's");
  }
  for (const IndexRange& rows : image_.bands()) {
    bands_.push_back({rows.begin, rows.size(), image_.pitch(), workgroups_});
    workgroups_ += static_cast<int>(gpu::groups_for(rows.size(), glsl::scan_rows));
  }
  std::vector<float> ends;
  for (int y = 0; y < geometry.height; ++y) {
    const IndexRange span = cpu::sky_columns(geometry, y);
    ends.insert(ends.end(), {static_cast<float>(span.begin), static_cast<float>(span.end)});
    sky_pixels_ += span.size();
  }
  sky_spans_ = gpu::upload<float>(device, ends);
}

void PixelScan::dispatch_band(const gpu::Shader& shader, const gpu::Bindings& more,
                              gpu::Parameters parameters, const glsl::ScanBand& band,
                              Image* output) const {
  const IndexRange rows{band.first_row, band.first_row + band.rows};
  // With no mask the shader never reads binding 1, but something must be bound there.
  gpu::Bindings bindings{image_.rows(rows), mask_ ? mask_->rows(rows) : sky_spans_.whole(),
                         sky_spans()};
  bindings.insert(bindings.end(), more.begin(), more.end());
  if (output) bindings.emplace_back(on_device(*output).rows(rows));
  const std::int32_t own_constant = shader.constants.empty() ? 0 : shader.constants.front();
  device_.commands().dispatch({shader.spirv, {own_constant, mask_ ? 1 : 0}}, bindings, parameters,
                              {.y = gpu::groups_for(band.rows, glsl::scan_rows)});
  // A full band is a submission's worth of work.
  if (bands_.size() > 1) device_.commands().submit();
}

}  // namespace uvsplat
