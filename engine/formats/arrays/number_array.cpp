#include "engine/formats/arrays/number_array.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>

#include <fmt/core.h>

#include "engine/core/text.hpp"
#include "engine/formats/input_file.hpp"

namespace uvsplat {
namespace {

static_assert(std::endian::native == std::endian::little);

template <class Real>
Real load(const char* bytes, bool big_endian) {
  std::array<char, sizeof(Real)> copy{};
  std::memcpy(copy.data(), bytes, copy.size());
  if (big_endian) std::ranges::reverse(copy);
  return std::bit_cast<Real>(copy);
}

}  // namespace

NumberArray::NumberArray(ArrayShape shape, NumberType type, std::string bytes,
                         std::string_view name)
    : shape_(std::move(shape)), type_(type), bytes_(std::move(bytes)) {
  std::size_t needed = type_.bytes();
  for (const std::size_t side : shape_) {
    if (__builtin_mul_overflow(needed, side, &needed))
      reject_input(name, "its header gives a shape too large for any file; write it again");
  }
  if (needed == 0) reject_input(name, "the array is empty; check the program that wrote it");
  if (needed != bytes_.size()) {
    reject_input(name, fmt::format("its header promises {} bytes of numbers, but there are {}; {}",
                                   needed, bytes_.size(),
                                   needed > bytes_.size() ? "it is cut short, so copy it again"
                                                          : "check that they belong together"));
  }
}

std::complex<double> NumberArray::operator[](std::size_t index) const {
  const auto part = [&](std::size_t which) {
    const char* at = bytes_.data() + index * type_.bytes() + which * type_.part_bytes();
    return type_.doubles ? load<double>(at, type_.big_endian) : load<float>(at, type_.big_endian);
  };
  return {part(0), type_.complex ? part(1) : 0};
}

void NumberArray::transpose() {
  bytes_ = transposed_bytes(bytes_, shape_, type_.bytes());
  std::ranges::reverse(shape_);
}

std::size_t parse_side(std::string_view word, std::string_view name) {
  std::size_t side = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), side);
  if (error != std::errc() || end != word.data() + word.size()) {
    reject_input(name,
                 fmt::format("'{}' in its header is not the length of an axis; write it again",
                             printable(word.substr(0, 40))));
  }
  return side;
}

std::string transposed_bytes(std::string_view bytes, const ArrayShape& shape,
                             std::size_t number_bytes) {
  ArrayShape sides = shape;
  std::erase(sides, 1);
  ArrayShape strides(sides.size(), number_bytes);
  for (std::size_t axis = sides.size(); axis-- > 1;)
    strides[axis - 1] = strides[axis] * sides[axis];
  std::string result(bytes.size(), '\0');
  ArrayShape index(sides.size());
  for (std::size_t to = 0, from = 0; to < result.size(); to += number_bytes) {
    std::memcpy(&result[to], &bytes[from], number_bytes);
    for (std::size_t axis = 0; axis < sides.size(); ++axis) {
      from += strides[axis];
      if (++index[axis] < sides[axis]) break;
      from -= sides[axis] * strides[axis];
      index[axis] = 0;
    }
  }
  return result;
}

std::string_view bytes_of(std::span<const std::complex<float>> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

}  // namespace uvsplat
