#include "engine/core/polarisation.hpp"

#include <algorithm>
#include <array>
#include <set>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"

namespace uvsplat {
namespace {

struct Entry {
  std::string_view name;
  int code;
};

/// In the order of Product.
constexpr auto entries = std::to_array<Entry>({{"I", 1},
                                               {"Q", 2},
                                               {"U", 3},
                                               {"V", 4},
                                               {"RR", -1},
                                               {"LL", -2},
                                               {"RL", -3},
                                               {"LR", -4},
                                               {"XX", -5},
                                               {"YY", -6},
                                               {"XY", -7},
                                               {"YX", -8},

                                               {"XYi", -7},
                                               {"YXi", -8}});

/// Takes one product's name from the front of `text`, which is in lower case.
std::optional<Product> take_product(std::string_view& text) {
  for (int i = 0; !is_imaginary(static_cast<Product>(i)); ++i) {
    if (!text.starts_with(lower_case(entries.at(i).name))) continue;
    text.remove_prefix(entries.at(i).name.size());
    return static_cast<Product>(i);
  }
  return {};
}

}  // namespace

std::string_view name_of(Product product) {
  return entries.at(static_cast<std::size_t>(product)).name;
}

int fits_code(Product product) {
  return entries.at(static_cast<std::size_t>(product)).code;
}

std::optional<Product> product_of_fits_code(int code, bool imaginary) {
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const auto product = static_cast<Product>(i);
    if (entries.at(i).code == code && is_imaginary(product) == imaginary) return product;
  }
  return {};
}

std::vector<Product> parse_products(std::string_view text) {
  std::string letters = lower_case(text);
  std::erase_if(letters,
                [](char letter) { return letter == ',' || letter == ' ' || letter == ';'; });
  std::set<Product> named;
  std::string_view rest = letters;
  do {
    const std::optional<Product> product = take_product(rest);
    if (!product) {
      throw UsageError(
          fmt::format("'{}' is not a list of I, Q, U, V, XX, YY, XY, YX, RR, LL, RL and LR, such "
                      "as IQUV or XX,YY",
                      printable(text)));
    }
    named.insert(*product);
  } while (!rest.empty());
  if (named.contains(Product::xy)) named.erase(Product::yx);

  std::vector<Product> products;
  for (const Product product : named) {
    products.push_back(product);
    if (const auto imaginary = product_of_fits_code(fits_code(product), true))
      products.push_back(*imaginary);
  }
  return products;
}

std::string format_products(std::span<const Product> products) {
  std::string text;
  for (const Product product : products) {
    if (is_imaginary(product)) continue;
    if (!text.empty() && !is_stokes(product)) text += ',';
    text += name_of(product);
  }
  return text;
}

}  // namespace uvsplat
