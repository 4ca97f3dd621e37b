#include "compute/probe/probe.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "compute/cpu/cpu_backend.hpp"
#include "compute/probe/sky_response.hpp"
#include "engine/core/index_range.hpp"
#include "engine/core/parallel.hpp"

namespace uvsplat {
namespace {

using namespace probe;

constexpr std::size_t probe_pixels = 4;
/// One pixel may err by several times the image's mean error.
constexpr double pixel_margin = 3;
/// Aliases are strongest in a corner.
constexpr std::array<double, probe_pixels> leeway{1, 1, 1, 10};
constexpr std::string_view cure = "; use --gridder cpu, or another driver or --device";

using Directions = std::array<PixelDirection, probe_pixels>;
using Sums = std::array<double, probe_pixels>;

/// The direct sum at some pixels of one image.
struct Truth {
  std::array<PixelValue, probe_pixels> pixels;
  double rms = 0;
  Sums sums{};

  /// The largest error, each relative to its pixel or to the rms. It is infinite for a NaN.
  double error_of(Backend& backend, const Image& image) const {
    // The rms is the device's word too, and a true one is below the true peak.
    const double scale = std::fmin(
        rms, std::abs(std::ranges::max(sums, {}, [](double sum) { return std::abs(sum); })));
    double error = 0;
    for (std::size_t i = 0; i < probe_pixels; ++i) {
      const double difference = std::abs(backend.pixel(image, pixels[i].x, pixels[i].y) - sums[i]);
      if (std::isnan(difference)) return INFINITY;
      if (difference > 0)
        error = std::max(error, difference / (leeway[i] * std::max(std::abs(sums[i]), scale)));
    }
    return error;
  }
};

/// The peak; two pixels near the centre, where a right image errs least; and the last pixel, which
/// work that is cut short leaves out.
std::array<PixelValue, probe_pixels> choose_pixels(const ImageGeometry& geometry,
                                                   const ImageStatistics& statistics) {
  const auto at = [&](double x, double y) -> PixelValue {
    const double sky_side = 2 / geometry.scale_rad;
    return {
        geometry.centre_x() + static_cast<int>(x * std::min<double>(geometry.width, sky_side)),
        geometry.centre_y() + static_cast<int>(y * std::min<double>(geometry.height, sky_side))};
  };
  const auto if_on_sky = [&](int x, int y, PixelValue otherwise) {
    const bool inside = x >= 0 && y >= 0 && x < geometry.width && y < geometry.height;
    return inside && geometry.on_sky(x, y) ? PixelValue{x, y} : otherwise;
  };
  return {if_on_sky(statistics.peak_x, statistics.peak_y, at(0, 0)), at(0.23, 0.11),
          at(-0.17, -0.29), if_on_sky(geometry.width - 1, geometry.height - 1, at(-0.07, 0.31))};
}

class ProbedOperator final : public OperatorWrapper {
 public:
  ProbedOperator(const OperatorRequest& request, const ImagingPlan& plan, OperatorMaker make,
                 const RunContext& context)
      : OperatorWrapper(make(request, context)),
        request_(request),
        make_(std::move(make)),
        with_w_(plan.extent.max_w != 0),
        promised_error_(plan.promised_error()) {}

  Values forward(const ImageList<const Image>& models, const RunContext& context) override {
    return inner_->forward(models, context);
  }

  void adjoint(const Values& values, const ImageList<Image>& images,
               const RunContext& context) override {
    inner_->adjoint(values, images, context);
    if (!values.is_multiple_of(Values::Source::data)) return;
    for (const auto& together : images.split(leaks() ? images.size() : 1))
      check(values, together, context);
  }

  void dirty_and_psf(Image& dirty, Image& psf, const RunContext& context) override {
    inner_->dirty_and_psf(dirty, psf, context);
    check(Values::data(), dirty, context);
  }

 private:
  /// The products' samples see each other's skies, if they are several.
  void check(const Values& values, const ImageList<Image>& images, const RunContext& context) {
    const IndexRange products = images.products();
    std::vector<Truth> truths;
    double error = 0;
    for (int i = 0; i < products.size(); ++i) {
      const StageTimer timer(context, "check");
      const ImageGeometry& geometry = images[i].geometry();
      const ImageStatistics statistics = request_.backend->statistics(images[i]);
      Truth truth{choose_pixels(geometry, statistics), statistics.rms};
      for (int product = products.begin; product < products.end; ++product)
        add_samples(values, product, products.begin + i, geometry, truth);
      error = std::max(error, truth.error_of(*request_.backend, images[i]));
      if (statistics.non_finite_pixels > 0) error = INFINITY;
      truths.push_back(truth);
    }
    if (error <= tolerance_) return;
    const double excusable =
        pixel_margin * (promised_error_ + twin_error(values, images, truths, context));
    if (error > excusable)
      throw WrongImage(request_.backend->device_name(), error, promised_error_);
    // The next image of these samples is likely to be as far off.
    if (std::isfinite(excusable)) tolerance_ = excusable;
  }

  void add_samples(const Values& values, int product, int sky, const ImageGeometry& geometry,
                   Truth& truth) const {
    Directions directions;
    std::ranges::transform(truth.pixels, directions.begin(), [&](const PixelValue& pixel) {
      return PixelDirection{geometry.l(pixel.x), geometry.m(pixel.y),
                            with_w_ ? n_minus_1(geometry.r_squared(pixel.x, pixel.y)) : 0};
    });
    const SampleSet& samples = *request_.samples[product];
    const double weight = total_weight(samples);
    if (weight == 0) return;
    const HostValues<float> selected(values, samples, product);
    std::vector<Sums> sums(samples.size());
    parallel_for(samples.size(), [&](std::size_t c) {
      const SampleChunk& chunk = samples[c];
      const BulkVector<Complex>& own =
          selected.evaluated.empty() ? chunk.value : selected.evaluated[c];
      if (request_.beams.empty() && !request_.screens)
        return add_pixel_sums(chunk, own.data(), weight, directions, sums[c]);
      for (std::size_t i = 0; i < probe_pixels; ++i) {
        // Only screens need the products' names.
        const SkyResponse response(request_, product,
                                   request_.screens ? request_.products[sky] : Product::i,
                                   directions[i]);
        add_pixel_sums(chunk, response.weigh(chunk, own).data(), weight, {&directions[i], 1},
                       {&sums[c][i], 1});
      }
    });
    for (const Sums& part : sums)
      std::ranges::transform(truth.sums, part, truth.sums.begin(), std::plus());
  }

  /// That of the same plan on the CPU. A bright source outside the field can put a right image far
  /// from the direct sum, and then it does so to this one too.
  double twin_error(const Values& values, ImageList<Image> images, const std::vector<Truth>& truths,
                    const RunContext& context) const {
    const StageTimer timer(context, "recheck");
    Observer silent;
    const RunContext quiet = context.observed_by(silent);
    CpuBackend cpu;
    std::vector<std::unique_ptr<Image>> owned;
    for (Image*& image : images.images)
      image = owned.emplace_back(cpu.make_image(image->geometry())).get();
    OperatorRequest twin = request_;
    twin.gridder = &find_gridder("cpu");
    twin.backend = &cpu;
    make_(twin, quiet)->adjoint(values, images, quiet);
    double error = 0;
    for (int i = 0; i < images.size(); ++i) {
      // Visibilities that are too large for a float are no fault of the device.
      if (cpu.statistics(images[i]).non_finite_pixels > 0) return INFINITY;
      error = std::max(error, truths[i].error_of(cpu, images[i]));
    }
    return error;
  }

  OperatorRequest request_;
  OperatorMaker make_;
  bool with_w_;
  double promised_error_;
  double tolerance_ = pixel_margin * promised_error_;
};

}  // namespace

WrongImage::WrongImage(const std::string& device, double error, double promised_error)
    : DeviceError(fmt::format(
          "{} made a wrong dirty image, with an error of {:.1e} where {:.1e} is allowed{}", device,
          error, promised_error, cure)) {}

std::string WrongImage::fallback_warning() const {
  return cause() + "; making it again on the CPU";
}

std::unique_ptr<MeasurementOperator> make_probed(const OperatorRequest& request,
                                                 const ImagingPlan& plan, OperatorMaker make,
                                                 const RunContext& context) {
  if (!request.gridder->uses_device() || request.benchmark) return make(request, context);
  return std::make_unique<ProbedOperator>(request, plan, std::move(make), context);
}

}  // namespace uvsplat
