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

class Prober {
 public:
  explicit Prober(Probe probe)
      : probe_(std::move(probe)), tolerance_(pixel_margin * probe_.promised_error) {}

  /// `images` are those of `products`, whose samples see each other's skies if they are several.
  void check(IndexRange products, std::span<Image* const> images, const RunContext& context) {
    std::vector<Truth> truths;
    double error = 0;
    for (int i = 0; i < products.size(); ++i) {
      const StageTimer timer(context, "check");
      const ImageGeometry& geometry = images[i]->geometry();
      const ImageStatistics statistics = probe_.backend->statistics(*images[i]);
      Truth truth{choose_pixels(geometry, statistics), statistics.rms};
      for (int product = products.begin; product < products.end; ++product)
        add_samples(product, products.begin + i, geometry, truth);
      error = std::max(error, truth.error_of(*probe_.backend, *images[i]));
      if (statistics.non_finite_pixels > 0) error = INFINITY;
      truths.push_back(truth);
    }
    if (error <= tolerance_) return;
    const double excusable =
        pixel_margin *
        (probe_.promised_error + twin_error(products, images[0]->geometry(), truths, context));
    if (error > excusable)
      throw WrongImage(probe_.backend->device_name(), error, probe_.promised_error);
    // The next image of these samples is likely to be as far off.
    if (std::isfinite(excusable)) tolerance_ = excusable;
  }

 private:
  void add_samples(int product, int sky, const ImageGeometry& geometry, Truth& truth) const {
    Directions directions;
    std::ranges::transform(truth.pixels, directions.begin(), [&](const PixelValue& pixel) {
      return PixelDirection{geometry.l(pixel.x), geometry.m(pixel.y),
                            probe_.with_w ? n_minus_1(geometry.r_squared(pixel.x, pixel.y)) : 0};
    });
    const SampleSet& samples = *probe_.samples[product];
    const double weight = total_weight(samples);
    if (weight == 0) return;
    const BeamPatterns* beams = probe_.beams.empty() ? nullptr : probe_.beams[product].get();
    const MuellerElement element =
        probe_.screens ? mueller_element(probe_.products[product], probe_.products[sky],
                                         probe_.screens->circular_feeds())
                       : MuellerElement();
    std::vector<Sums> sums(samples.size());
    parallel_for(samples.size(), [&](std::size_t c) {
      const SampleChunk& chunk = samples[c];
      if (!beams && !probe_.screens)
        return add_pixel_sums(chunk, chunk.value.data(), weight, directions, sums[c]);
      for (std::size_t i = 0; i < probe_pixels; ++i) {
        const SkyResponse response(beams, probe_.screens.get(), element, directions[i]);
        add_pixel_sums(chunk, response.weigh(chunk).data(), weight, {&directions[i], 1},
                       {&sums[c][i], 1});
      }
    });
    for (const Sums& part : sums)
      std::ranges::transform(truth.sums, part, truth.sums.begin(), std::plus());
  }

  double twin_error(IndexRange products, const ImageGeometry& geometry,
                    const std::vector<Truth>& truths, const RunContext& context) const {
    const StageTimer timer(context, "recheck");
    Observer silent;
    const RunContext quiet = context.observed_by(silent);
    CpuBackend cpu;
    std::vector<std::unique_ptr<Image>> owned;
    std::vector<Image*> images;
    while (images.size() < truths.size())
      images.push_back(owned.emplace_back(cpu.make_image(geometry)).get());
    const std::unique_ptr<ProductOperators> twin = probe_.make_twin(quiet);
    if (images.size() > 1) {
      twin->adjoint(Visibilities::data, images, quiet);
    } else {
      twin->of(products.begin).adjoint(Visibilities::data, *images[0], quiet);
    }
    double error = 0;
    for (std::size_t i = 0; i < images.size(); ++i) {
      // Visibilities that are too large for a float are no fault of the device.
      if (cpu.statistics(*images[i]).non_finite_pixels > 0) return INFINITY;
      error = std::max(error, truths[i].error_of(cpu, *images[i]));
    }
    return error;
  }

  Probe probe_;
  double tolerance_;
};

/// One product's operator, which `find` gives for each call.
class ProbedOperator final : public MeasurementOperator {
 public:
  ProbedOperator(std::function<MeasurementOperator&()> find, std::shared_ptr<Prober> prober,
                 int product)
      : find_(std::move(find)), prober_(std::move(prober)), own_{product, product + 1} {}

  void reload(const RunContext& context) override { find_().reload(context); }
  void adjoint(Visibilities which, Image& image, const RunContext& context) override {
    find_().adjoint(which, image, context);
    if (which == Visibilities::data) prober_->check(own_, std::array{&image}, context);
  }
  void dirty_and_psf(Image& dirty, Image& psf, const RunContext& context) override {
    find_().dirty_and_psf(dirty, psf, context);
    prober_->check(own_, std::array{&dirty}, context);
  }
  void forward(const Image& model, const RunContext& context) override {
    find_().forward(model, context);
  }
  std::vector<BulkVector<Complex>> prediction() override { return find_().prediction(); }
  void free_grids() override { find_().free_grids(); }
  void rest() override { find_().rest(); }

 private:
  std::function<MeasurementOperator&()> find_;
  std::shared_ptr<Prober> prober_;
  IndexRange own_;
};

class ProbedProducts final : public ProductOperators {
 public:
  ProbedProducts(std::unique_ptr<ProductOperators> operators, Probe probe)
      : operators_(std::move(operators)) {
    const auto count = static_cast<int>(probe.samples.size());
    prober_ = std::make_shared<Prober>(std::move(probe));
    for (int i = 0; i < count; ++i)
      alone_.emplace_back(std::bind_front(&ProductOperators::of, operators_.get(), i), prober_, i);
  }

  MeasurementOperator& of(std::size_t product) override { return alone_.at(product); }
  void adjoint(Visibilities which, std::span<Image* const> images,
               const RunContext& context) override {
    operators_->adjoint(which, images, context);
    if (which != Visibilities::data) return;
    const int together = leaks() ? static_cast<int>(images.size()) : 1;
    for (int i = 0; i < std::ssize(images); i += together)
      prober_->check({i, i + together}, images.subspan(i, together), context);
  }
  bool leaks() const override { return operators_->leaks(); }
  void forward(std::span<const Image* const> models, const RunContext& context) override {
    operators_->forward(models, context);
  }
  void rest() override { operators_->rest(); }

 private:
  std::unique_ptr<ProductOperators> operators_;
  std::shared_ptr<Prober> prober_;
  std::vector<ProbedOperator> alone_;
};

}  // namespace

WrongImage::WrongImage(const std::string& device, double error, double promised_error)
    : ResourceError(fmt::format(
          "{} made a wrong dirty image, with an error of {:.1e} where {:.1e} is allowed{}", device,
          error, promised_error, cure)) {}

std::string WrongImage::fallback_warning() const {
  const std::string_view message = what();
  return fmt::format("{}; making it again on the CPU",
                     message.substr(0, message.size() - cure.size()));
}

std::unique_ptr<ProductOperators> with_probe(std::unique_ptr<ProductOperators> operators,
                                             Probe probe) {
  return std::make_unique<ProbedProducts>(std::move(operators), std::move(probe));
}

std::unique_ptr<MeasurementOperator> with_probe(std::unique_ptr<MeasurementOperator> measurement,
                                                Probe probe) {
  return std::make_unique<ProbedOperator>(
      [owned = std::shared_ptr(std::move(measurement))]() -> MeasurementOperator& {
        return *owned;
      },
      std::make_shared<Prober>(std::move(probe)), 0);
}

}  // namespace uvsplat
