#pragma once

#include <span>

#include "engine/formats/fits/fits_file.hpp"
#include "engine/formats/fits/fits_image.hpp"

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

struct TableColumn {
  const char* name = "";
  const char* unit = "";
  char type = 'D';         ///< As in TFORM.
  std::size_t length = 1;  ///< Numbers in each cell.
};

/// Adds a binary table, whose numbers come row by row. Later cards go to its header.
void append_table(FitsWriter& file, const char* name, const std::vector<TableColumn>& columns,
                  std::span<double> numbers);

}  // namespace uvsplat
