#pragma once

#include "engine/formats/fits/fits_planes.hpp"

namespace uvsplat {

/// Up to `count` rows of some columns of numbers; none unless the extension has them all.
std::vector<std::vector<double>> read_rows(FitsReader& file, std::string_view extension,
                                           std::initializer_list<const char*> columns,
                                           std::int64_t count);

/// Repeats the planes so far for each pixel of a further axis, with the product or the frequency
/// and band that it gives them. Throws InputError if several pixels have neither.
void add_axis(FitsReader& file, const FitsWcs& wcs, int axis, std::int64_t length,
              FitsPlanes& image);

}  // namespace uvsplat
