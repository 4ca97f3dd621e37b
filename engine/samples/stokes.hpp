#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "engine/core/polarisation.hpp"
#include "engine/samples/vis_block.hpp"

namespace uvsplat {

/// Where the correlations that make a product are. For one that the data hold as it is, both are
/// one.
struct Hands {
  /// The last two are for one correlation.
  enum class Mix { half_sum, half_difference, half_difference_over_i, over_i, times_i };

  int first = 0;
  int second = 0;
  Mix mix = Mix::half_sum;

  bool single() const { return first == second; }
  bool operator==(const Hands&) const = default;
};

/// Prefers the product itself, then a pair with the IAU's signs, and then one parallel hand for
/// Stokes I, or one cross hand for XY. Names are such as "RR".
std::optional<Hands> find_hands(const std::vector<std::string>& correlations,
                                Product product = Product::i);
/// Stokes I if these correlations give it, or else the first product that they do.
std::optional<Product> first_product_of(const std::vector<std::string>& correlations);
/// The correlations that could give a product, such as "I, RR, LL, XX or YY".
std::string describe_needed(Product product);

/// What rounding took from the `value`s that form_product made of the same samples.
void find_remainders(const VisBlock& block, Hands hands, std::size_t first, std::size_t count,
                     const Complex* value, const float* weight, Complex* remainder);

/// Turns `count` samples of `block`, from `first` on, into a product, and counts what it drops.
void form_product(const VisBlock& block, Hands hands, std::size_t first, std::size_t count,
                  Complex* value, float* weight, SampleCounts& counts);

}  // namespace uvsplat
