#pragma once

#include <complex>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace uvsplat {

using ArrayShape = std::vector<std::size_t>;

struct NumberType {
  bool complex = true;
  bool doubles = false;
  bool big_endian = false;

  std::size_t part_bytes() const { return doubles ? 8 : 4; }
  std::size_t bytes() const { return part_bytes() * (complex ? 2 : 1); }
};

/// Numbers in C order, held as their file has them.
class NumberArray {
 public:
  /// Throws an InputError about the file `name`, unless the bytes fill the shape exactly.
  NumberArray(ArrayShape shape, NumberType type, std::string bytes, std::string_view name);

  const ArrayShape& shape() const { return shape_; }
  std::size_t size() const { return bytes_.size() / type_.bytes(); }
  std::complex<double> operator[](std::size_t index) const;
  /// Turns the order of the axes around.
  void transpose();

 private:
  ArrayShape shape_;
  NumberType type_;
  std::string bytes_;
};

/// Reads the length of an axis. Throws an InputError about the file `name`.
std::size_t parse_side(std::string_view word, std::string_view name);

/// The numbers of an array in C order, in Fortran order.
std::string transposed_bytes(std::string_view bytes, const ArrayShape& shape,
                             std::size_t number_bytes);

/// As both BART and NumPy store them on a little-endian machine.
std::string_view bytes_of(std::span<const std::complex<float>> values);

}  // namespace uvsplat
