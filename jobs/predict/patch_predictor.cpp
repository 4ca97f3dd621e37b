#include "jobs/predict/patch_predictor.hpp"

#include <algorithm>
#include <array>
#include <set>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/units.hpp"

namespace uvsplat {
namespace {

constexpr std::array stokes_products{Product::i, Product::q, Product::u, Product::v};

/// Says where the samples of `product` go in the cells.
ModelPlane as_product(ModelPlane plane, Product product) {
  plane.plane.product = product;
  return plane;
}

/// Whether the prediction replaces this Stokes parameter, and some correlation holds it.
bool is_written(Product product, const Target& target) {
  const int bit = 1 << static_cast<int>(product);
  const ModelPlane plane = as_product({}, product);
  const auto holds_it = [&](const std::string& name) { return plane.share_in(name) != Complex(); };
  return std::ranges::all_of(
             target.regions,
             [&](const ModelRegion& region) { return region.replaced_stokes & bit; }) &&
         std::ranges::any_of(target.bands, [&](const TargetBand& band) {
           return std::ranges::any_of(band.setup->correlations, holds_it);
         });
}

/// The direct sum of points of `sky`, as the samples of one of a request's products see them.
ChunkValues sum_seen_points(std::span<const SkyPoint> points, Product sky,
                            const OperatorRequest& request, std::size_t product,
                            const RunContext& context) {
  const SampleSet& samples = *request.samples[product];
  ChunkValues sums = sum_points({}, samples);
  for (const SkyPoint& point : points) {
    context.check_stop();
    // Responses are known only on the near side of the sky.
    if (point.place.n <= 0) continue;
    const probe::SkyResponse response(request, product, sky, {point.place.l, point.place.m});
    ChunkValues fringes = sum_points({&point, 1}, samples);
    parallel_for(samples.size(), [&](std::size_t chunk) {
      for (Complex& fringe : fringes[chunk]) fringe = std::conj(fringe);
      const BulkVector<Complex> seen = response.weigh(samples[chunk], std::move(fringes[chunk]));
      for (std::size_t i = 0; i < seen.size(); ++i) sums[chunk][i] += std::conj(seen[i]);
    });
  }
  return sums;
}

}  // namespace

std::vector<Product> products_of(const ModelPlanes& model, const EffectOptions& effects) {
  std::set<Product> products;
  for (const ModelPlane& plane : model.planes) products.insert(plane.plane.product);
  if (!effects.aterms.empty() && is_stokes(*products.begin()))
    products.insert(stokes_products.begin(), stokes_products.end());
  return {products.begin(), products.end()};
}

PatchPredictor::PatchPredictor(ModelImages& model, const Effects* effects,
                               const GridderChoice& choice, std::span<const Target> targets,
                               const PredictOptions& options)
    : model_(model),
      effects_(effects),
      choice_(choice),
      options_(options),
      method_(options.method) {
  if (!effects && method_.w == WMethod::automatic) method_.w = WMethod::stacking;
  method_.kernel_memory_bytes = kernel_budget(method_, *choice.backend, options.memory_bytes);
  images_.resize(effects && effects->mixes_stokes() ? stokes_products.size() : 1);
  for (auto& image : images_) image = choice.backend->make_image(model.geometry());
  if (!effects) return;
  for (const Target& target : targets) {
    for (const Patch& patch : target.patches) {
      std::vector<double>& all_hz = band_hz_[patch.planes.front()];
      for (std::size_t band = 0; band < target.bands.size(); ++band) {
        for (const int channel : patch.channels[band])
          all_hz.push_back(target.bands[band].setup->channels[channel].frequency_hz());
      }
      std::ranges::sort(all_hz);
      all_hz.erase(std::ranges::unique(all_hz).begin(), all_hz.end());
    }
  }
}

std::vector<PatchPredictor::Pass> PatchPredictor::passes(const Target& target,
                                                         const Patch& patch) const {
  Sky planes = patch.planes;
  std::erase_if(planes, [&](const ModelPlane* plane) { return model_.is_empty(*plane); });
  if (planes.empty()) return {};
  if (effects_ && effects_->mixes_stokes() && is_stokes(planes.front()->plane.product)) {
    std::set<Product> products;
    std::map<std::pair<int, double>, Sky> by_spectrum;
    for (const ModelPlane* plane : planes) {
      products.insert(plane->plane.product);
      const double reference_hz = plane->term() > 0 ? plane->plane.frequency_hz.value_or(0) : 0;
      by_spectrum[{plane->term(), reference_hz}].push_back(plane);
    }
    for (const Product product : stokes_products) {
      if (is_written(product, target)) products.insert(product);
    }
    Pass pass{{products.begin(), products.end()}, {}};
    for (auto& [spectrum, sky] : by_spectrum) pass.skies.push_back(std::move(sky));
    return {pass};
  }
  // Without effects, every product has the same operator.
  std::vector<Pass> all;
  for (const ModelPlane* plane : planes) {
    const std::vector products{effects_ ? plane->plane.product : Product::i};
    const auto found = std::ranges::find(all, products, &Pass::products);
    (found == all.end() ? all.emplace_back(Pass{products, {}}) : *found).skies.push_back({plane});
  }
  return all;
}

PatchSamples PatchPredictor::samples_of(const Target& target, const Patch& patch,
                                        TargetBlock& block) const {
  return {target, patch, block, model_.geometry(),
          effects_ && options_.zero_beyond_screens ? effects_->screens() : nullptr};
}

OperatorRequest PatchPredictor::request_for(const Pass& pass, const Patch& patch,
                                            const SampleSet& samples) const {
  OperatorRequest request;
  request.gridder = choice_.gridder;
  request.backend = choice_.backend.get();
  request.geometry = model_.geometry();
  request.epsilon = options_.epsilon;
  request.samples.assign(pass.products.size(), &samples);
  request.products = pass.products;
  request.extent = measure_extent(samples);
  if (effects_) effects_->add_to(request, band_hz_.at(patch.planes.front()));
  return request;
}

std::vector<MethodPlan> PatchPredictor::rehearse(const Target& target, const Patch& patch,
                                                 TargetBlock& block) {
  const PatchSamples samples = samples_of(target, patch, block);
  std::vector<MethodPlan> plans;
  if (samples.samples().empty()) return plans;
  for (const Pass& pass : passes(target, patch)) {
    const OperatorRequest request = request_for(pass, patch, samples.samples());
    if (!model_.is_summed()) {
      MethodPlan& method = plans.emplace_back(choose_method(request, method_, workload_));
      method.make = nullptr;
      if (method.bytes <= choice_.backend->memory_bytes()) continue;
      const std::string message =
          fmt::format("predicting needs {}, and {} has {}; lower --memory, or cut the model down",
                      format_bytes(method.bytes), choice_.backend->device_name(),
                      format_bytes(choice_.backend->memory_bytes()));
      if (choice_.may_fall_back()) throw DeviceError(message);
      throw ResourceError(message);
    }
    if (!request.screens) continue;
    request.screens->steps_of(samples.samples());
    for (const ModelPlane* plane : patch.planes) {
      for (const SkyPoint& point : model_.points(*plane))
        request.screens->check_direction(point.place.l, point.place.m, "a pixel of the model");
    }
  }
  return plans;
}

void PatchPredictor::predict(const Target& target, const Patch& patch, TargetBlock& block,
                             const RunContext& context) {
  const std::vector<Pass> all = passes(target, patch);
  if (all.empty()) return;
  const StageTimer timer(context, "predict");
  PatchSamples samples = samples_of(target, patch, block);
  if (samples.samples().empty()) return;
  // The operator's own progress would start again for every plane.
  Observer silent;
  const RunContext quiet = context.observed_by(silent);
  for (const Pass& pass : all) {
    const OperatorRequest request = request_for(pass, patch, samples.samples());
    model_.is_summed() ? sum(pass, request, samples, quiet) : degrid(pass, request, samples, quiet);
  }
}

void PatchPredictor::degrid(const Pass& pass, const OperatorRequest& request, PatchSamples& samples,
                            const RunContext& context) {
  const auto measurement = choose_method(request, method_, workload_).make(context);
  for (const Sky& sky : pass.skies) {
    std::vector<const Image*> models;
    std::vector<Product> products = pass.products;
    if (!effects_) products = {sky.front()->plane.product};
    for (const Product product : products) {
      Image& image = *images_[models.size()];
      const auto found =
          std::ranges::find(sky, product, [](auto* own) { return own->plane.product; });
      if (found == sky.end()) {
        choice_.backend->clear(image);
      } else {
        choice_.backend->upload(model_.read(**found), image);
      }
      models.push_back(&image);
    }
    const Values values = measurement->forward(models, context);
    for (int i = 0; i < std::ssize(products); ++i)
      samples.add(as_product(*sky.front(), products[i]), values.download(samples.samples(), i));
  }
}

void PatchPredictor::sum(const Pass& pass, const OperatorRequest& request, PatchSamples& samples,
                         const RunContext& context) {
  for (const Sky& sky : pass.skies) {
    for (const ModelPlane* plane : sky) {
      const std::vector<SkyPoint> points = model_.points(*plane);
      if (!effects_) samples.add(*plane, sum_points(points, samples.samples()));
      for (std::size_t i = 0; effects_ && i < pass.products.size(); ++i) {
        samples.add(as_product(*plane, pass.products[i]),
                    sum_seen_points(points, plane->plane.product, request, i, context));
      }
    }
  }
}

}  // namespace uvsplat
