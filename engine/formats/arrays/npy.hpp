#pragma once

#include "engine/formats/arrays/number_array.hpp"

namespace uvsplat {

/// Reads NumPy's format in versions 1 to 3: real or complex floats or doubles, in either byte
/// order, and in C or Fortran order. Throws an InputError about the file `name`.
NumberArray parse_npy(std::string bytes, std::string_view name);

/// `values` are in C order.
std::string encode_npy(const ArrayShape& shape, std::span<const std::complex<float>> values);

}  // namespace uvsplat
