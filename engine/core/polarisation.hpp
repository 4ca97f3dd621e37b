#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace uvsplat {

/// What one real image shows. As in WSClean, XY and YX together make a complex image, which counts
/// as two, while RL and LR are each imaged as a parallel hand is.
enum class Product { i, q, u, v, rr, ll, rl, lr, xx, yy, xy, yx, xy_i, yx_i };

/// As in file names, such as "Q", "XY", and "XYi" for the imaginary part.
std::string_view name_of(Product product);
/// Its place on a FITS file's STOKES axis, which an imaginary part shares with its real one.
int fits_code(Product product);
std::optional<Product> product_of_fits_code(int code, bool imaginary = false);

inline bool is_stokes(Product product) {
  return product <= Product::v;
}

inline bool is_imaginary(Product product) {
  return product >= Product::xy_i;
}

/// Reads such as "IQUV" or "xx,yy" into the order of the STOKES axis. XY brings its imaginary part,
/// and stands for YX too. Throws UsageError.
std::vector<Product> parse_products(std::string_view text);
/// As parse_products reads them.
std::string format_products(std::span<const Product> products);

}  // namespace uvsplat
