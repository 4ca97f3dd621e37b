#include "engine/sky/mueller.hpp"

namespace uvsplat {

Jones coherency_of(Product product, bool circular_feeds) {
  constexpr std::complex<double> i{0, 1};
  constexpr Jones difference{1, 0, 0, -1};
  constexpr Jones real_cross{0, 1, 1, 0};
  const Jones imaginary_cross{0, i, -i, 0};
  switch (product) {
    case Product::i:
      return {1, 0, 0, 1};
    case Product::q:
      return circular_feeds ? real_cross : difference;
    case Product::u:
      return circular_feeds ? imaginary_cross : real_cross;
    case Product::v:
      return circular_feeds ? difference : imaginary_cross;
    case Product::rr:
    case Product::xx:
      return {1, 0, 0, 0};
    case Product::ll:
    case Product::yy:
      return {0, 0, 0, 1};
    case Product::rl:
      return {0, 1, 0, 0};
    case Product::lr:
      return {0, 0, 1, 0};
    case Product::xy:
    case Product::yx:
      return real_cross;
    case Product::xy_i:
      return imaginary_cross;
    case Product::yx_i:
      break;
  }
  return {0, -i, i, 0};
}

std::complex<double> MuellerElement::operator()(const Jones& first, const Jones& second) const {
  std::complex<double> sum = 0;
  for (const Term& term : terms)
    sum += term.factor * first[term.first] * std::conj(second[term.second]);
  return sum;
}

MuellerElement mueller_element(Product samples, Product sky, bool circular_feeds) {
  // A product's sample is the correlations' projection on that product's own coherency.
  const Jones seen = coherency_of(samples, circular_feeds);
  const Jones source = coherency_of(sky, circular_feeds);
  double norm = 0;
  for (const std::complex<double> element : seen) norm += std::norm(element);
  MuellerElement result;
  for (int out = 0; out < 4; ++out) {
    for (int in = 0; in < 4; ++in) {
      const std::complex<double> factor = std::conj(seen[out]) * source[in] / norm;
      if (factor != 0.0)
        result.terms.push_back({out / 2 * 2 + in / 2, out % 2 * 2 + in % 2, factor});
    }
  }
  return result;
}

}  // namespace uvsplat
