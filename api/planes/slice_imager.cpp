#include "api/planes/slice_imager.hpp"

#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "api/effects.hpp"
#include "engine/core/parallel.hpp"
#include "engine/imaging/taylor_terms.hpp"
#include "engine/ops/flat_noise.hpp"

namespace uvsplat {
namespace {

/// Weights that differ by this share in all make PSFs that differ by no more.
constexpr double negligible_weight = 1e-3;

std::map<double, double> weight_by_frequency(const SampleSet& samples) {
  std::vector<std::vector<double>> sums(samples.size());
  parallel_for(samples.size(), [&](std::size_t c) {
    const SampleChunk& chunk = samples[c];
    sums[c].resize(chunk.channels());
    for (std::size_t first = 0; first < chunk.size(); first += chunk.channels()) {
      for (std::size_t i = 0; i < chunk.channels(); ++i) sums[c][i] += chunk.weight[first + i];
    }
  });
  std::map<double, double> weights;
  for (std::size_t c = 0; c < samples.size(); ++c) {
    for (std::size_t i = 0; i < sums[c].size(); ++i) {
      if (sums[c][i] > 0) weights[samples[c].frequency_hz[i]] += sums[c][i];
    }
  }
  return weights;
}

/// Σ |a − b|, once each set's weights add up to 1.
double weight_difference(const SampleSet& a, double total_a, const SampleSet& b, double total_b) {
  std::vector<double> sums(a.size());
  parallel_for(a.size(), [&](std::size_t c) {
    const double ratio = total_a / total_b;
    double sum = 0;
    for (std::size_t i = 0; i < a[c].size(); ++i)
      sum += std::abs(a[c].weight[i] - ratio * b[c].weight[i]);
    sums[c] = sum;
  });
  return std::accumulate(sums.begin(), sums.end(), 0.0) / total_a;
}

template <class Target = Image>
std::vector<Target*> pointers(const std::vector<std::shared_ptr<Image>>& images) {
  std::vector<Target*> result(images.size());
  std::ranges::transform(images, result.begin(), &std::shared_ptr<Image>::get);
  return result;
}

}  // namespace

SliceImager::SliceImager(Slice slice, Observation observation, const Imaging& imaging)
    : slice_(std::move(slice)),
      observation_(std::move(observation)),
      imaging_(imaging),
      frequency_hz_(observation_.centre_frequency_hz),
      products_(slice_.products.size()) {
  SampleExtent extent;
  for (std::size_t product = 0; product < products(); ++product) {
    const std::map<double, double> weights = weight_by_frequency(slice_.products[product]);
    if (weights.empty()) continue;
    if (std::cmp_less(weights.size(), imaging.terms)) {
      throw InputError(
          fmt::format("--nterms {} needs samples at as many frequencies, and there are {}; use "
                      "fewer terms, or select more channels",
                      imaging.terms, weights.size()));
    }
    double moment = 0;
    for (const auto& [hz, weight] : weights) {
      products_[product].weight += weight;
      moment += weight * hz;
    }
    if (imaged_.empty()) frequency_hz_ = moment / weight(product);
    imaged_.push_back(product);
    if (imaging.terms > 1)
      products_[product].inverse_moments =
          inverse_moment_matrix(weights, observation_.centre_frequency_hz, imaging.terms);
    const std::uint64_t most_so_far = extent.count;
    const SampleExtent own = measure_extent(slice_.products[product]);
    (extent += own).count = std::max(most_so_far, own.count);
  }
  if (imaged_.empty()) return;
  request_ = {.gridder = imaging.gridder,
              .backend = imaging.backend,
              .geometry = imaging.geometry,
              .epsilon = imaging.epsilon,
              .kernel = imaging.kernel,
              .extent = extent};
  for (const std::size_t product : imaged_) {
    request_.samples.push_back(&slice_.products[product]);
    request_.products.push_back(imaging.products.empty() ? Product::i : imaging.products[product]);
  }
  if (imaging.effects) imaging.effects->add_to(request_);
  method_ = choose_method(request_, imaging.method, imaging.workload);
  plan_ = method_.grid;
  // A method may grid some other image first.
  std::tie(plan_->geometry, plan_->extent) = std::tie(imaging.geometry, extent);
}

std::vector<std::shared_ptr<Image>> SliceImager::make_images(int count) const {
  std::vector<std::shared_ptr<Image>> images(count);
  for (auto& image : images) image = imaging_.backend->make_image(imaging_.geometry);
  return images;
}

Image& SliceImager::model(std::size_t product, int term) {
  auto& models = products_[product].models;
  if (models.empty()) models = make_images(imaging_.terms);
  return *models[term];
}

MeasurementOperator& SliceImager::measurement(std::size_t product) {
  return operators_->of(std::ranges::find(imaged_, product) - imaged_.begin());
}

void SliceImager::prepare(const MethodPlan& method, const RunContext& context) {
  const StageTimer timer(context, "prepare");
  operators_.reset();
  operators_ = method.make(context);
}

void SliceImager::flatten(const RunContext& context) {
  const StageTimer timer(context, "beam");
  Backend& backend = *imaging_.backend;
  const auto limit = static_cast<float>(imaging_.effects->beam_limit());
  const auto upload = [&](HostImage image, auto&& function) {
    for (int y = 0; y < image.geometry.height; ++y) {
      for (int x = 0; x < image.geometry.width; ++x)
        image.at(x, y) = image.geometry.on_sky(x, y) ? function(image.at(x, y)) : 0;
    }
    auto uploaded = backend.make_image(image.geometry);
    backend.upload(image, *uploaded);
    return uploaded;
  };
  std::vector<Flattening> flattenings;
  for (const std::size_t product : imaged_) {
    Sensitivity seen = imaging_.effects->sensitivity(request_, flattenings.size());
    flattenings.push_back({upload(seen.beam, [&](float beam) { return 1 / std::max(beam, limit); }),
                           1 / (seen.peak * seen.peak)});
    if (auto& noise_jy = slice_.thermal_noise_jy[product]) *noise_jy /= seen.peak;
    products_[product].beam = std::move(seen.beam);
  }
  if (std::ranges::max(beam(leading_product()).pixels) < limit) {
    throw InputError(
        fmt::format("the beam is below --beam-limit {:g} all over the image; move "
                    "the image with --shift, or lower the limit",
                    limit));
  }
  inside_beam_ =
      upload(beam(leading_product()), [&](float beam) { return beam >= limit ? 1.0F : 0.0F; });
  operators_ = flatten_noise(backend, std::move(operators_), std::move(flattenings));
}

void SliceImager::make_first_images(bool with_psfs, const RunContext& context) {
  if (plan_ && with_psfs && imaging_.effects) {
    // With the noise made flat, a source has the PSF of the samples alone.
    OperatorRequest plain = request_;
    std::tie(plain.beams, plain.screens) = std::pair(decltype(plain.beams)(), nullptr);
    prepare(choose_method(plain, imaging_.method, {1, imaging_.workload.gridder_was_named}),
            context);
    make_psfs(context);
    with_psfs = false;
  }
  if (plan_) prepare(method_, context);
  for (ProductImages& product : products_) product.residuals = make_images(imaging_.terms);
  if (!plan_) return;
  if (imaging_.effects) flatten(context);
  if (with_psfs && products() == 1 && imaging_.terms == 1) {
    products_.front().psfs = make_images(1);
    measurement(0).dirty_and_psf(residual(0), *psfs(0).front(), context);
    return;
  }
  if (with_psfs) make_psfs(context);
  if (imaging_.terms == 1) return image_all(Visibilities::data, context);
  update_residuals({0, static_cast<int>(products())}, context);
}

void SliceImager::make_psfs(const RunContext& context) {
  const std::size_t lead = leading_product();
  for (const std::size_t product : imaged_) {
    auto& moments = products_[product].psfs;
    if (product != lead &&
        weight_difference(slice_.products[lead], weight(lead), slice_.products[product],
                          weight(product)) < negligible_weight)
      continue;
    moments = make_images(2 * imaging_.terms - 1);
    if (imaging_.terms == 1) {
      measurement(product).adjoint(Visibilities::ones, *moments.front(), context);
    } else {
      TaylorTerms(measurement(product), slice_.products[product], observation_.centre_frequency_hz)
          .psf_moments(pointers(moments), context);
    }
  }
  for (ProductImages& product : products_) {
    if (product.psfs.empty()) product.psfs = psfs(lead);
  }
}

void SliceImager::image_all(Visibilities which, const RunContext& context) {
  std::vector<Image*> images(imaged_.size());
  std::ranges::transform(imaged_, images.begin(),
                         [&](std::size_t product) { return &residual(product); });
  operators_->adjoint(which, images, context);
}

void SliceImager::update_residuals(IndexRange wanted, const RunContext& context) {
  const bool together = imaging_.terms == 1 && plan_ &&
                        (std::cmp_equal(wanted.size(), products()) || operators_->leaks());
  for (int product = wanted.begin; product < wanted.end; ++product) {
    ProductImages& images = products_[product];
    if (is_blank(product)) {
      // Joined cleaning has used them as working space.
      for (const auto& image : images.residuals) imaging_.backend->clear(*image);
    } else if (imaging_.terms > 1) {
      TaylorTerms(measurement(product), slice_.products[product], observation_.centre_frequency_hz)
          .residuals(pointers<const Image>(images.models), pointers(images.residuals), context);
    } else if (!together) {
      measurement(product).forward(model(product), context);
      measurement(product).adjoint(Visibilities::residual, residual(product), context);
    }
  }
  if (!together) return;
  std::vector<const Image*> models(imaged_.size());
  std::ranges::transform(imaged_, models.begin(),
                         [&](std::size_t product) { return &model(product); });
  operators_->forward(models, context);
  image_all(Visibilities::residual, context);
}

std::vector<BulkVector<Complex>> SliceImager::predict(std::size_t product, const Image& image,
                                                      const RunContext& context) {
  measurement(product).forward(image, context);
  return measurement(product).prediction();
}

void SliceImager::rest() {
  if (operators_) operators_->rest();
}

void SliceImager::finish() {
  operators_.reset();
  slice_.products.clear();
  for (ProductImages& product : products_) product.psfs.clear();
}

}  // namespace uvsplat
