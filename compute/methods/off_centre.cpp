#include "compute/methods/off_centre.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>
#include <vector>

#include <fmt/core.h>

#include "compute/methods/grouped_operator.hpp"
#include "engine/core/error.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/phasor.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"

// Slanted baselines leave out a phase of 2πw·r at each pixel. With W the greatest |w|, its phasor
// is the sum of iᵏ Tₖ(w/W) · cₖ Jₖ(2πW·r), with c₀ = 1 and the others 2. Each term is a factor for
// the samples times a real screen for the image, around one pass of an ordinary operator.

namespace uvsplat {
namespace {

constexpr int max_slant_terms = 40;

struct SlantSeries {
  TangentOffset offset;
  ImageGeometry geometry;
  double max_w = 0;
  int terms = 1;

  double argument(int x, int y) const {
    return 2 * pi * max_w * offset.remainder(geometry.l(x), geometry.m(y));
  }

  /// Calls visit(pixel's index, the screen there) on several threads.
  template <class Visitor>
  void for_each_pixel(int order, Visitor&& visit) const {
    parallel_for(geometry.height, [&](std::size_t y) {
      for (int x = 0; x < geometry.width; ++x) {
        const double screen = (order == 0 ? 1 : 2) * ::jn(order, argument(x, static_cast<int>(y)));
        visit(y * geometry.width + x, static_cast<float>(screen));
      }
    });
  }

  /// Calls visit(chunk, index, the factor in a prediction) for the kept, slanted samples.
  template <class Visitor>
  void for_each_factor(int order, const SampleSet& samples, Visitor&& visit) const {
    const Complex turn = phasor(order / 4.0);
    const double reach = max_w * offset.curvature();
    parallel_for(samples.size(), [&](std::size_t chunk) {
      for_each_sample(samples[chunk], [&](std::size_t i, const Uvw& uvw) {
        const double chebyshev =
            order == 0 ? 1 : std::cos(order * std::acos(std::clamp(uvw.w / reach, -1.0, 1.0)));
        visit(chunk, i, turn * static_cast<float>(chebyshev));
      });
    });
  }
};

SlantSeries plan_slant_series(const OperatorRequest& request, const TangentOffset& offset) {
  const ImageGeometry& geometry = request.geometry;
  SlantSeries series{offset, geometry, request.extent.max_w};
  constexpr int probes = 16;
  double largest = 0;
  for (int i = 0; i <= probes; ++i) {
    for (int j = 0; j <= probes; ++j) {
      const int x = (geometry.width - 1) * i / probes;
      const int y = (geometry.height - 1) * j / probes;
      const double size = std::abs(series.argument(x, y));
      largest = std::max(largest, std::isnan(size) ? INFINITY : size);
    }
  }
  // 2 (z/2)ᵏ / k! bounds term k.
  for (double bound = largest; bound > request.epsilon / 2; bound *= largest / 2 / series.terms) {
    require(++series.terms <= max_slant_terms,
            "the image is too wide and too far from the phase centre to stay in its tangent plane; "
            "make it smaller, or use 'uvsplat image --shift', which projects about the new centre");
  }
  return series;
}

SampleGroup whole_group(const SampleSet& samples) {
  SampleGroup group;
  for (std::size_t chunk = 0; chunk < samples.size(); ++chunk) {
    ChunkPart& part = group.emplace_back(ChunkPart{chunk});
    part.rows.resize(samples[chunk].rows());
    part.channels.resize(samples[chunk].channels());
    std::iota(part.rows.begin(), part.rows.end(), 0);
    std::iota(part.channels.begin(), part.channels.end(), 0);
  }
  return group;
}

void slant_baselines(SampleSet& samples, const TangentOffset& offset) {
  parallel_for(samples.size(), [&](std::size_t chunk) {
    for (Uvw& baseline : samples[chunk].uvw_m) baseline = offset.slanted(baseline);
  });
}

class OffCentre final : public GroupedOperator {
 public:
  OffCentre(Backend& backend, const SampleSet& samples, const SlantSeries& series,
            OperatorFactory factory)
      : GroupedOperator(backend, samples, {whole_group(samples)}),
        series_(series),
        factory_(std::move(factory)) {}

 private:
  void add_adjoint(std::size_t /*group*/, SampleSet& samples, double /*share*/, Image& image,
                   const RunContext& context) override {
    slant_baselines(samples, series_.offset);
    ChunkValues values(samples.size());
    std::ranges::transform(samples, values.begin(), &SampleChunk::value);
    const auto measurement = factory_(samples, context);
    HostImage sum(series_.geometry);
    for (int order = 0; order < series_.terms; ++order) {
      if (order > 0) {
        series_.for_each_factor(order, samples, [&](std::size_t c, std::size_t i, Complex factor) {
          samples[c].value[i] = product(values[c][i], std::conj(factor));
        });
        measurement->reload(context);
      }
      measurement->adjoint(Values::data(), image, context);
      HostImage copy;
      const HostImage& term = backend().view(image, copy);
      series_.for_each_pixel(
          order, [&](std::size_t i, float screen) { sum.pixels[i] += screen * term.pixels[i]; });
    }
    backend().upload(sum, image);
  }

  ChunkValues predict(std::size_t /*group*/, SampleSet& samples, const Image& model,
                      const RunContext& context) override {
    slant_baselines(samples, series_.offset);
    const auto measurement = factory_(samples, context);
    HostImage copy;
    const HostImage& sky = backend().view(model, copy);
    HostImage screened(series_.geometry);
    const auto canvas = backend().make_image(series_.geometry);
    ChunkValues sum(samples.size());
    for (std::size_t c = 0; c < sum.size(); ++c) sum[c].assign(samples[c].size(), Complex());
    for (int order = 0; order < series_.terms; ++order) {
      series_.for_each_pixel(
          order, [&](std::size_t i, float screen) { screened.pixels[i] = screen * sky.pixels[i]; });
      backend().upload(screened, *canvas);
      const ChunkValues term = measurement->forward(*canvas, context).download(samples);
      series_.for_each_factor(order, samples, [&](std::size_t c, std::size_t i, Complex factor) {
        sum[c][i] += product(term[c][i], factor);
      });
    }
    return sum;
  }

  SlantSeries series_;
  OperatorFactory factory_;
};

}  // namespace

ChosenMethod choose_off_centre(const OperatorRequest& request, const TangentOffset& offset,
                               const MethodOptions& options, const Workload& workload) {
  if (offset.is_zero()) return choose_method(request, options, workload);
  const SlantSeries series = plan_slant_series(request, offset);
  const auto choose = [request, options, workload](const SampleSet& slanted) {
    OperatorRequest own = request;
    own.samples = {&slanted};
    own.products.resize(1);
    own.extent = measure_extent(slanted);
    return choose_method(own, options, workload);
  };
  const SampleSet& first = *request.samples.front();
  SampleSet slanted = extract_group(first, whole_group(first), {});
  slant_baselines(slanted, offset);
  ChosenMethod method = choose(slanted);

  const auto [rows, stored] = request.stored_size();
  const double copies =
      rows * sizeof(Uvw) * 2 + stored * (stored_sample_bytes + 2 * sizeof(Complex));
  const double predictions = static_cast<double>(request.samples.size()) * stored * sizeof(Complex);
  method.description += fmt::format(", {} off the centre", counted(series.terms, "term"));
  method.cost *= series.terms;
  method.sample_work_bytes += copies + method.resting_bytes;
  method.resting_bytes = predictions;
  method.bytes +=
      copies + predictions + 3.0 * sizeof(float) * static_cast<double>(request.geometry.pixels());
  method.make = [request, series, choose](const RunContext& /*context*/) {
    const auto factory = [choose](const SampleSet& samples, const RunContext& context) {
      return choose(samples).make(context);
    };
    return take_turns(request.samples.size(), [&](std::size_t product) {
      return std::make_unique<OffCentre>(*request.backend, *request.samples[product], series,
                                         factory);
    });
  };
  return method;
}

}  // namespace uvsplat
