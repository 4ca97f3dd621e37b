#include "jobs/image/planes/polarised_planes.hpp"

#include "engine/clean/linear_polarisation.hpp"
#include "engine/core/robust.hpp"
#include "engine/ops/backend.hpp"

namespace uvsplat {

double noise_within_beam(const HostImage& image, const HostImage* beam, double beam_limit) {
  const ImageGeometry& geometry = image.geometry;
  std::vector<float> pixels;
  for (std::size_t i = 0; i < geometry.pixels(); i += (geometry.pixels() / noise_samples) | 1) {
    if (std::isfinite(image.pixels[i]) && (!beam || beam->pixels[i] >= beam_limit) &&
        geometry.on_sky(static_cast<int>(i % geometry.width), static_cast<int>(i / geometry.width)))
      pixels.push_back(image.pixels[i]);
  }
  return robust_sigma(std::move(pixels));
}

PolarisedPlanes::PolarisedPlanes(std::vector<Product> products, double beam_limit, PlaneSink sink)
    : products_(std::move(products)), beam_limit_(beam_limit), sink_(std::move(sink)) {}

void PolarisedPlanes::take(const PlaneLabel& label, const HostImage& image) {
  const Product product = products_[label.id.product];
  const bool is_beam = label.role == ImageRole::beam && product == Product::q;
  const bool is_image = label.role == ImageRole::image && product <= Product::u;
  if (label.id.term > 0 || !(is_beam || is_image)) return;
  const std::pair key(label.id.interval, label.id.channel);
  Waiting& plane = waiting_[key];
  if (is_beam) {
    plane.beam = image;
  } else {
    plane.images[product] = image;
    plane.is_blank |= product != Product::i && label.weight == 0;
    if (product == Product::q) plane.label = label;
  }
  const std::size_t needed = products_.front() == Product::i ? 3 : 2;
  if (plane.images.size() < needed || (beam_limit_ > 0 && !plane.beam)) return;
  finish(plane);
  waiting_.erase(key);
}

void PolarisedPlanes::finish(Waiting& plane) const {
  const auto noise_of = [&](Product product) {
    return noise_within_beam(plane.images.at(product), plane.beam ? &*plane.beam : nullptr,
                             beam_limit_);
  };
  const auto hand_over = [&](ImageRole role, const HostImage& image) {
    plane.label.role = role;
    sink_(plane.label, image);
  };
  if (plane.is_blank) plane.label.weight = 0;
  const LinearPolarisation linear(plane.images.at(Product::q), plane.images.at(Product::u),
                                  (noise_of(Product::q) + noise_of(Product::u)) / 2);
  hand_over(ImageRole::pol_intensity, linear.intensity());
  hand_over(ImageRole::pol_angle, linear.angle_deg());
  if (plane.images.contains(Product::i))
    hand_over(ImageRole::pol_fraction,
              linear.fraction(plane.images.at(Product::i), noise_of(Product::i)));
}

}  // namespace uvsplat
