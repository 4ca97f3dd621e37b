#pragma once

#include "engine/io/fits_file.hpp"
#include "engine/io/fits_image.hpp"

// What the writers of images and of cubes share.

namespace uvsplat {

/// The third and fourth axes, which start at the header's frequency and product.
struct CubeAxes {
  long channels = 1;
  long products = 1;
  int product_step = 1;
};

void start_image(FitsWriter& file, const ImageGeometry& geometry, const ImageHeader& header,
                 const CubeAxes& axes);
void write_plane(FitsWriter& file, std::size_t plane, const HostImage& image,
                 bool double_precision);

}  // namespace uvsplat
