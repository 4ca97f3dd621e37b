#pragma once

#include "engine/formats/arrays/number_array.hpp"

namespace uvsplat {

// BART keeps an array as NAME.hdr, which lists its dimensions from the fastest, and NAME.cfl, which
// holds complex floats. The parsers throw an InputError about the file `name`.

inline constexpr std::size_t bart_dimensions = 16;

/// At least 16 dimensions, in BART's order.
ArrayShape parse_cfl_header(std::string_view bytes, std::string_view name);

/// The array's shape is the dimensions in reverse, as it is in C order.
NumberArray parse_cfl(const ArrayShape& dimensions, std::string bytes, std::string_view name);

std::string encode_cfl_header(ArrayShape dimensions);

}  // namespace uvsplat
