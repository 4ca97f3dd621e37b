#include "engine/formats/arrays/npy.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "engine/core/text.hpp"
#include "engine/formats/input_file.hpp"

namespace uvsplat {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::size_t length_at = magic.size() + 2;

/// The header is a Python dictionary.
class Header {
 public:
  Header(std::string_view text, std::string_view name) : text_(text), name_(name) {}

  NumberType type() const {
    const std::string_view rest = after("descr");
    const std::string_view code = rest.substr(1, rest.find(rest.front(), 1) - 1);
    const std::string_view kind = code.substr(std::min<std::size_t>(code.size(), 1));
    if ((!code.starts_with('<') && !code.starts_with('>')) ||
        (kind != "f4" && kind != "f8" && kind != "c8" && kind != "c16")) {
      reject_input(name_, fmt::format("it holds the type '{}'; save it as float32, float64, "
                                      "complex64 or complex128",
                                      printable(code.substr(0, 20))));
    }
    return {kind.front() == 'c', kind == "f8" || kind == "c16", code.front() == '>'};
  }

  bool fortran_order() const {
    const std::string_view rest = after("fortran_order");
    if (!rest.starts_with("True") && !rest.starts_with("False")) damaged("fortran_order");
    return rest.starts_with("True");
  }

  ArrayShape shape() const {
    std::string_view rest = after("shape");
    if (rest.front() != '(' || rest.find(')') == std::string_view::npos) damaged("shape");
    rest = trimmed(rest.substr(1, rest.find(')') - 1));
    ArrayShape sides;
    while (!rest.empty()) {
      const std::size_t comma = std::min(rest.find(','), rest.size());
      std::string_view word = trimmed(rest.substr(0, comma));
      if (word.ends_with('L')) word.remove_suffix(1);  // Python 2 marked long integers so.
      sides.push_back(parse_side(word, name_));
      rest.remove_prefix(std::min(comma + 1, rest.size()));
    }
    return sides;
  }

 private:
  [[noreturn]] void damaged(std::string_view key) const {
    reject_input(name_, fmt::format("its header has no readable '{}'; save it again", key));
  }

  /// The text from the start of a key's value; never empty.
  std::string_view after(std::string_view key) const {
    const std::size_t colon = text_.find(':', text_.find(key));
    if (colon == std::string_view::npos) damaged(key);
    const std::string_view rest = trimmed(text_.substr(colon + 1));
    if (rest.empty()) damaged(key);
    return rest;
  }

  std::string_view text_;
  std::string_view name_;
};

}  // namespace

NumberArray parse_npy(std::string bytes, std::string_view name) {
  if (!bytes.starts_with(magic))
    reject_input(name, "it is not a NumPy array; write it with numpy.save");
  const auto need = [&](std::size_t count) {
    if (bytes.size() < count) reject_input(name, "it is cut short in its header; copy it again");
  };
  const auto byte = [&](std::size_t at) -> std::size_t {
    need(at + 1);
    return static_cast<unsigned char>(bytes[at]);
  };
  const std::size_t version = byte(magic.size());
  if (version < 1 || version > 3) {
    reject_input(
        name, fmt::format("it is in version {} of NumPy's format; save it in 1, 2 or 3", version));
  }
  const std::size_t start = length_at + (version == 1 ? 2 : 4);
  std::size_t length = 0;
  for (std::size_t at = start; at-- > length_at;) length = length << 8 | byte(at);
  need(start + length);

  const Header header(std::string_view(bytes).substr(start, length), name);
  const NumberType type = header.type();
  const bool fortran_order = header.fortran_order();
  ArrayShape shape = header.shape();
  if (fortran_order) std::ranges::reverse(shape);
  bytes.erase(0, start + length);
  NumberArray array(std::move(shape), type, std::move(bytes), name);
  if (fortran_order) array.transpose();
  return array;
}

std::string encode_npy(const ArrayShape& shape, std::span<const std::complex<float>> values) {
  constexpr std::size_t alignment = 64;
  std::string header = fmt::format("{{'descr': '<c8', 'fortran_order': False, 'shape': ({},), }}",
                                   fmt::join(shape, ", "));
  header.append(alignment - 1 - (length_at + 2 + header.size()) % alignment, ' ') += '\n';
  std::string bytes(magic);
  bytes += {1, 0, static_cast<char>(header.size() & 255), static_cast<char>(header.size() >> 8)};
  bytes.append(header).append(bytes_of(values));
  return bytes;
}

}  // namespace uvsplat
