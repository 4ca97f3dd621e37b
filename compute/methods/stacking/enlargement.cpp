#include "compute/methods/stacking/enlargement.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "compute/resampling.hpp"
#include "engine/core/phasor.hpp"

namespace uvsplat {
namespace {

/// The weights with which each fine pixel of one axis takes its coarse neighbours.
class SincWeights {
 public:
  SincWeights(const Enlargement& enlargement, int fine, int coarse)
      : taps_(enlargement.taps), coarse_(coarse), first_(fine) {
    const double step = enlargement.fine.scale_rad / enlargement.coarse.scale_rad;
    weights_.reserve(static_cast<std::size_t>(fine) * taps_);
    for (int pixel = 0; pixel < fine; ++pixel) {
      const int from_centre = pixel - fine / 2, centre = coarse / 2;
      const double place = centre + from_centre * step;
      first_[pixel] = static_cast<int>(place) - taps_ / 2 + 1;
      double sine = phasor<double>((place - first_[pixel]) / 2).imag();
      for (int tap = 0; tap < taps_; ++tap, sine = -sine) {
        const double distance = place - first_[pixel] - tap;
        const double across = 2 * distance / taps_;
        const double window =
            std::exp(enlargement.beta * (std::sqrt(std::max(1 - across * across, 0.0)) - 1));
        weights_.push_back(
            static_cast<float>(std::abs(distance) < 1e-6 ? 1 : window * sine / (pi * distance)));
      }
    }
  }

  AxisResampling enlarging() const {
    return tabulate(
        fine(), coarse_,
        [&](int pixel) { return IndexRange{first_[pixel], first_[pixel] + taps_}; },
        [&](int output, int input) { return weight(output, input); });
  }

  /// The transpose.
  AxisResampling reducing() const {
    const auto takers = [&](int pixel) {
      return IndexRange{
          static_cast<int>(std::ranges::upper_bound(first_, pixel - taps_) - first_.begin()),
          static_cast<int>(std::ranges::upper_bound(first_, pixel) - first_.begin())};
    };
    return tabulate(coarse_, fine(), takers,
                    [&](int output, int input) { return weight(input, output); });
  }

 private:
  int fine() const { return static_cast<int>(first_.size()); }

  float weight(int fine_pixel, int coarse_pixel) const {
    const int tap = coarse_pixel - first_[fine_pixel];
    return tap >= 0 && tap < taps_ ? weights_[static_cast<std::size_t>(fine_pixel) * taps_ + tap]
                                   : 0;
  }

  template <class Inputs, class Weight>
  static AxisResampling tabulate(int outputs, int inputs, const Inputs& inputs_of,
                                 const Weight& weight_of) {
    constexpr int group = AxisResampling::group;
    AxisResampling table;
    for (int first = 0; first < outputs; first += group) {
      const int begin = inputs_of(first).begin;
      table.first_inputs.push_back(begin);
      table.taps =
          std::max(table.taps, inputs_of(std::min(first + group, outputs) - 1).end - begin);
    }
    table.weights.reserve(table.first_inputs.size() * table.taps * group);
    int first = 0;
    for (std::int32_t& begin : table.first_inputs) {
      begin = std::min(begin, inputs - table.taps);
      for (int input = begin; input < begin + table.taps; ++input) {
        for (int output = first; output < first + group; ++output)
          table.weights.push_back(output < outputs ? weight_of(output, input) : 0);
      }
      first += group;
    }
    return table;
  }

  int taps_;
  int coarse_;
  std::vector<int> first_;
  std::vector<float> weights_;
};

class Enlarging final : public OperatorWrapper {
 public:
  Enlarging(Backend& backend, const Enlargement& enlargement,
            std::unique_ptr<MeasurementOperator> inner)
      : OperatorWrapper(std::move(inner)), backend_(backend), enlargement_(enlargement) {}

  Values forward(const ImageList<const Image>& models, const RunContext& context) override {
    const std::vector<Image*> coarse = coarse_images(models.size());
    {
      const StageTimer timer(context, "transform");
      if (!reduce_x_) make_resamplers(&SincWeights::reducing, reduce_x_, reduce_y_);
      for (int i = 0; i < models.size(); ++i) {
        Image& half_way =
            half_way_image(reduced_, enlargement_.coarse.height, enlargement_.fine.width);
        reduce_y_(models[i], half_way);
        reduce_x_(half_way, *coarse[i]);
      }
    }
    return inner_->forward({coarse, models.first}, context);
  }

  void adjoint(const Values& values, const ImageList<Image>& images,
               const RunContext& context) override {
    const std::vector<Image*> coarse = coarse_images(images.size());
    inner_->adjoint(values, {coarse, images.first}, context);
    for (int i = 0; i < images.size(); ++i) enlarge(*coarse[i], images[i], context);
  }

  void dirty_and_psf(Image& dirty, Image& psf, const RunContext& context) override {
    const std::vector<Image*> coarse = coarse_images(2);
    inner_->dirty_and_psf(*coarse[0], *coarse[1], context);
    enlarge(*coarse[0], dirty, context);
    enlarge(*coarse[1], psf, context);
    coarse_.resize(1);
  }

  void rest() override {
    inner_->rest();
    coarse_.clear();
    enlarged_.reset();
    reduced_.reset();
  }

 private:
  std::vector<Image*> coarse_images(std::size_t count) {
    while (coarse_.size() < count) coarse_.push_back(backend_.make_image(enlargement_.coarse));
    std::vector<Image*> images(count);
    for (std::size_t i = 0; i < count; ++i) images[i] = coarse_[i].get();
    return images;
  }

  /// It lies on its side.
  Image& half_way_image(std::unique_ptr<Image>& image, int width, int height) {
    if (!image) image = backend_.make_image({width, height, enlargement_.fine.scale_rad});
    return *image;
  }

  void make_resamplers(AxisResampling (SincWeights::*table)() const, Resampler& along_x,
                       Resampler& along_y) {
    const auto make = [&](int fine, int coarse) {
      AxisResampling resampling = (SincWeights(enlargement_, fine, coarse).*table)();
      gpu::Device* device = backend_.gpu_device();
      return device ? make_vulkan_resampler(*device, std::move(resampling))
                    : make_host_resampler(std::move(resampling));
    };
    const ImageGeometry &fine = enlargement_.fine, &coarse = enlargement_.coarse;
    along_x = make(fine.width, coarse.width);
    along_y = fine.height == fine.width ? along_x : make(fine.height, coarse.height);
  }

  void enlarge(const Image& coarse, Image& fine, const RunContext& context) {
    const StageTimer timer(context, "transform");
    if (!enlarge_x_) make_resamplers(&SincWeights::enlarging, enlarge_x_, enlarge_y_);
    Image& half_way =
        half_way_image(enlarged_, enlargement_.fine.height, enlargement_.coarse.width);
    enlarge_y_(coarse, half_way);
    enlarge_x_(half_way, fine);
  }

  Backend& backend_;
  Enlargement enlargement_;
  Resampler enlarge_x_, enlarge_y_, reduce_x_, reduce_y_;
  std::vector<std::unique_ptr<Image>> coarse_;
  std::unique_ptr<Image> enlarged_, reduced_;
};

}  // namespace

double Enlargement::multiplications() const {
  return (taps + AxisResampling::group) * (1.0 * coarse.width + fine.width) * fine.height;
}

double Enlargement::bytes(int products) const {
  return sizeof(float) * (std::max(products, 2) * static_cast<double>(coarse.pixels()) +
                          1.0 * fine.height * coarse.width + 1.0 * coarse.height * fine.width);
}

std::vector<Enlargement> enlargements(const ImageGeometry& fine, const SampleExtent& extent,
                                      double max_error) {
  // The wings may widen the field by this much. A w makes its finest fringes at the edge.
  constexpr double widening = 1.5;
  const double r_squared = widening * widening * fine.r_squared(0, 0);
  if (r_squared > 0.5) return {};
  const double edge = widening * std::max(fine.l(0), -fine.m(0));
  const double finest =
      std::max(extent.max_u, extent.max_v) + extent.max_w * edge / std::sqrt(1 - r_squared);
  std::vector<Enlargement> choices;
  // Cycles of the finest fringe in a coarse pixel.
  for (const double band : {0.15, 0.25, 0.33, 0.4}) {
    // Each axis errs by about exp(−β / 0.97).
    const int taps =
        2 * static_cast<int>(std::ceil(std::log(2 / max_error) / (2 * pi * (0.5 - band))));
    const double min_side = std::min(fine.width, fine.height);
    const double ratio = std::max(finest * fine.scale_rad / band, 2 * (taps + 4) / min_side);
    if (ratio > 0.9) continue;
    const auto side = [&](int pixels) {
      return 2 * static_cast<int>(std::ceil(pixels * ratio / 2)) + taps + 2;
    };
    choices.push_back({fine,
                       {side(fine.width), side(fine.height), fine.scale_rad / ratio},
                       taps,
                       0.97 * pi * taps * (0.5 - band),
                       max_error});
  }
  return choices;
}

std::unique_ptr<MeasurementOperator> make_enlarging(Backend& backend,
                                                    const Enlargement& enlargement,
                                                    std::unique_ptr<MeasurementOperator> inner) {
  return std::make_unique<Enlarging>(backend, enlargement, std::move(inner));
}

}  // namespace uvsplat
