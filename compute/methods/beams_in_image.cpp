#include "compute/methods/beams_in_image.hpp"

#include <map>

#include "engine/sky/smooth_image.hpp"

namespace uvsplat {
namespace {

std::map<int, std::vector<std::uint32_t>> indices_by_value(const std::vector<int>& values) {
  std::map<int, std::vector<std::uint32_t>> indices;
  for (std::uint32_t i = 0; i < values.size(); ++i) indices[values[i]].push_back(i);
  return indices;
}

class BeamsInImage final : public GroupedOperator {
 public:
  BeamsInImage(Backend& backend, const SampleSet& samples,
               std::shared_ptr<const BeamPatterns> beams, OperatorFactory factory)
      : GroupedOperator(backend, samples, group_by_pattern(samples, *beams)),
        beams_(std::move(beams)),
        factory_(std::move(factory)) {}

 private:
  void add_adjoint(std::size_t group, SampleSet& samples, double share, Image& image,
                   const RunContext& context) override {
    const auto own = backend().make_image(image.geometry());
    factory_(samples, context)->adjoint(Values::data(), *own, context);
    backend().apply(PixelOperation::add, image, *times_pattern(group, *own, context), share);
  }

  ChunkValues predict(std::size_t group, SampleSet& samples, const Image& model,
                      const RunContext& context) override {
    const auto measurement = factory_(samples, context);
    const Values seen = measurement->forward(*times_pattern(group, model, context), context);
    return seen.download(samples);
  }

  std::unique_ptr<Image> times_pattern(std::size_t group, const Image& image,
                                       const RunContext& context) {
    const StageTimer timer(context, "beam");
    const auto pattern = static_cast<int>(group);
    auto product = backend().make_image(image.geometry());
    backend().upload(smooth_image(image.geometry(), beams_->reach_wavelengths(pattern),
                                  std::bind_front(&BeamPatterns::evaluate, beams_.get(), pattern)),
                     *product);
    backend().apply(PixelOperation::multiply, *product, image);
    return product;
  }

  std::shared_ptr<const BeamPatterns> beams_;
  OperatorFactory factory_;
};

}  // namespace

std::unique_ptr<MeasurementOperator> make_beams_in_image(Backend& backend, const SampleSet& samples,
                                                         std::shared_ptr<const BeamPatterns> beams,
                                                         OperatorFactory factory) {
  return std::make_unique<BeamsInImage>(backend, samples, std::move(beams), std::move(factory));
}

std::vector<SampleGroup> group_by_pattern(const SampleSet& samples, const BeamPatterns& beams) {
  std::vector<SampleGroup> groups(beams.count());
  for (std::size_t chunk = 0; chunk < samples.size(); ++chunk) {
    const PatternMap map = beams.map(samples[chunk]);
    const auto by_channel = indices_by_value(map.of_channel);
    for (const auto& [of_row, rows] : indices_by_value(map.of_row)) {
      for (const auto& [of_channel, channels] : by_channel)
        groups[of_row + of_channel].push_back({chunk, rows, channels});
    }
  }
  return groups;
}

std::vector<double> weights_by_pattern(const SampleSet& samples, const BeamPatterns& beams,
                                       double reference_hz, int power) {
  std::vector<double> weights(beams.count());
  for (const SampleChunk& chunk : samples) {
    const PatternMap map = beams.map(chunk);
    const float* weight = chunk.weight.data();
    std::vector<double> factors = chunk.frequency_hz;
    for (double& factor : factors) factor = std::pow(factor / reference_hz - 1, power);
    for (const int of_row : map.of_row) {
      for (std::size_t i = 0; i < factors.size(); ++i)
        weights[of_row + map.of_channel[i]] += *weight++ * factors[i];
    }
  }
  return weights;
}

}  // namespace uvsplat
