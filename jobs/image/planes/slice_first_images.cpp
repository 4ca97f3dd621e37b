// What a slice needs before CLEAN: its beams, its PSFs and its dirty images.

#include "engine/sky/facets/facets.hpp"
#include "jobs/image/effects.hpp"
#include "jobs/image/planes/mean_beam.hpp"
#include "jobs/image/planes/slice_imager.hpp"
#include "jobs/image/reused_images.hpp"
#include "jobs/lines/continuum_model.hpp"

namespace uvsplat {

void SliceImager::flatten(const RunContext& context) {
  const StageTimer timer(context, "beam");
  const Effects& effects = *imaging_.effects;
  std::vector<BeamPower> powers(products(), effects.no_power(imaging_.geometry, imaging_.terms));
  const FacetGains* gains = effects.facets() ? effects.facets()->gains() : nullptr;
  GainCoverage coverage;
  for_each_part(
      [&](const PartOperators& part) {
        if (gains) coverage.add(*gains, *part.request().samples.front());
        for (const std::size_t product : imaged_) {
          if (part.weight(product) == 0) continue;
          effects.add_power(part.request(), part.place_of(product),
                            part.weight(product) / weight(product),
                            observation_.centre_frequency_hz, powers[product]);
        }
      },
      context);
  coverage.report(context);
  flattenings_.resize(products());
  for (const std::size_t product : imaged_) {
    // As in WSClean, gains that are all too high make a facet's image too bright.
    Sensitivity seen =
        sensitivity_of(std::move(powers[product]), team_, effects.facets() != nullptr);
    flattenings_[product] = effects.flattening(seen, *imaging_.backend);
    products_[product].beam = std::move(seen.beam);
    products_[product].beam_moments = std::move(seen.moments);
  }
  inside_beam_ = effects.inside_limit(beam(leading_product()), *imaging_.backend);
}

void SliceImager::apply_mean_beam(const RunContext& context) {
  const StageTimer timer(context, "beam");
  const std::size_t leading = leading_product();
  MeanBeam mean(imaging_);
  for_each_part(
      [&](const PartOperators& part) {
        if (part.weight(leading) > 0)
          mean.add(part.samples()[leading], part.weight(leading) / weight(leading));
      },
      context);
  const HostImage beam = mean.finish(team_);
  for (const std::size_t product : imaged_) {
    HostImage& own = products_[product].beam;
    if (imaging_.effects) {
      std::ranges::transform(own.pixels, beam.pixels, own.pixels.begin(), std::multiplies());
    } else {
      own = beam;
    }
  }
}

bool SliceImager::load_reused(ImageRole role, const ProductImageLists& targets) const {
  if (!imaging_.reused || !imaging_.reused->has(role)) return false;
  for (const std::size_t product : imaged_) {
    for (Image* image : targets[product])
      imaging_.backend->upload(
          imaging_.reused->read({slice_.interval, slice_.channel, product}, role), *image);
  }
  return true;
}

void SliceImager::subtract_continuum(const RunContext& context) {
  const ContinuumModel* continuum = std::exchange(imaging_.continuum, nullptr);
  if (continuum == nullptr) return;
  const Images terms = make_images(imaging_.terms);
  std::vector<Image*> sky(terms.size());
  std::ranges::transform(terms, sky.begin(), [](const auto& term) { return term.get(); });
  const auto subtract = [&](PartOperators& part) {
    for (const std::size_t product : imaged_) {
      if (part.weight(product) == 0) continue;
      HostImage model = continuum->at(product, slice_.gridded[product].mean_hz);
      if (imaging_.effects) {
        const HostImage screen = imaging_.backend->download(*flattening(product).screen);
        std::ranges::transform(
            model.pixels, screen.pixels, model.pixels.begin(),
            [](float flux, float over_beam) { return flux == 0 ? 0 : flux / over_beam; });
      }
      imaging_.backend->upload(model, *sky[0]);
      part.subtract(product, sky, context);
    }
    part.reload(context);
  };
  for_each_part(subtract, context, true);
}

void SliceImager::make_first_images(bool with_psfs, const RunContext& context) {
  for (ProductImages& product : products_) {
    if (product.residuals.empty()) product.residuals = make_images(imaging_.terms);
  }
  if (!plan_) return;
  if (slice_.cache) imaging_.workload.planned = MethodOptions{method_.w, method_.beam};
  const IndexRange all{0, static_cast<int>(products())};
  for (const std::size_t product : imaged_) {
    if (with_psfs && !slice_.summaries[product].shares_psf && psfs(product).empty())
      products_[product].psfs = make_images(2 * imaging_.terms - 1);
  }
  if (imaging_.effects) flatten(context);
  if (imaging_.mean_beam) apply_mean_beam(context);
  if (with_psfs && products() == 1 && imaging_.terms == 1 && !imaging_.effects &&
      !imaging_.reused) {
    const auto both = [&](PartOperators& part, const ProductImageLists& images) {
      part.make_dirty_and_psf(*images[0][0], *images[0][1], context);
    };
    subtract_continuum(context);
    return sum_parts({{&residual(0), psfs(0).front().get()}}, both, context);
  }
  if (with_psfs) {
    if (const ProductImageLists wanted = list(&ProductImages::psfs, all);
        !load_reused(ImageRole::psf, wanted))
      sum_parts(
          wanted, [&](PartOperators& part, const auto& images) { part.make_psfs(images, context); },
          context);
    for (ProductImages& product : products_) {
      if (product.psfs.empty()) product.psfs = psfs(leading_product());
    }
  }
  subtract_continuum(context);
  if (load_reused(ImageRole::dirty, list(&ProductImages::residuals, all))) return;
  sum_parts(
      list(&ProductImages::residuals, all),
      [&](PartOperators& part, const auto& images) { part.make_residuals({}, images, context); },
      context);
}

}  // namespace uvsplat
