#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace uvsplat {

/// What one real image shows. The image of a cross-hand correlation is complex, so it makes two.
enum class Product { i, q, u, v, rr, ll, rl, lr, xx, yy, xy, yx, rl_i, lr_i, xy_i, yx_i };

/// As in file names, such as "Q", "XY", and "XYi" for the imaginary part.
std::string_view name_of(Product product);
/// Its place on a FITS file's STOKES axis, which an imaginary part shares with its real one.
int fits_code(Product product);
std::optional<Product> product_of_fits_code(int code, bool imaginary = false);

inline bool is_stokes(Product product) {
  return product <= Product::v;
}

inline bool is_imaginary(Product product) {
  return product >= Product::rl_i;
}

/// Reads such as "IQUV" or "xx,yy" into the order of the STOKES axis. A cross-hand brings its
/// imaginary part, and stands for its conjugate too. Throws UsageError.
std::vector<Product> parse_products(std::string_view text);
/// As parse_products reads them.
std::string format_products(std::span<const Product> products);

}  // namespace uvsplat
