#include <utility>

#include "engine/sky/simulator/simulate.hpp"
#include "engine/sky/simulator/synthesis.hpp"

namespace uvsplat {
namespace {

class SimulatedSource final : public VisibilitySource {
 public:
  explicit SimulatedSource(Simulation simulation) : simulation_(std::move(simulation)) {
    const Band& band = simulation_.band;
    for (int channel = 0; channel < band.channels; ++channel) {
      const double hz = band.frequency_hz(channel);
      numbering_.channels[channel] = {hz - band.step_hz() / 2, hz + band.step_hz() / 2};
      numbering_.channel_at_hz[hz] = channel;
    }
    numbering_.steps = {0, simulation_.times};
    std::map<double, int>& step_at_s = numbering_.step_at_s.emplace_back();
    for (int step = 0; step < simulation_.times; ++step) step_at_s[simulation_.time_s(step)] = step;
  }

  const Observation& observation() const override { return observation_; }
  const Numbering& numbering() const override { return numbering_; }
  SampleCounts counts() const override { return counts_; }
  double fraction_read() const override { return synthesis_.fraction_done(); }

  double product_bytes() const override {
    return static_cast<double>(simulation_.rows) * simulation_.band.channels *
           (sizeof(Complex) + sizeof(float));
  }

  void rewind() override {
    synthesis_ = Synthesis(simulation_);
    counts_ = {};
  }

  ProductChunks next_products() override {
    std::optional<TrackRows> rows = synthesis_.next();
    if (!rows) return {};
    SampleChunk chunk{.frequency_hz = simulation_.stored_frequencies_hz(),
                      .uvw_m = std::move(rows->uvw_m),
                      .time_s = std::move(rows->time_s),
                      .antenna1 = std::move(rows->antenna1),
                      .antenna2 = std::move(rows->antenna2)};
    chunk.resize_rows(chunk.rows());
    const std::size_t channels = chunk.channels();
    const std::size_t correlations = simulation_.correlations;
    // Stokes I as the readers form it: the mean of the hands, with four times their weight.
    const float weight = 4 * simulation_.weight();
    for (std::size_t row = 0; row < chunk.rows(); ++row) {
      const bool flagged = rows->flagged[row];
      (flagged ? counts_[DropReason::flagged] : counts_.kept) += channels;
      for (std::size_t i = row * channels; i < (row + 1) * channels; ++i) {
        const auto hands = std::span(rows->value).subspan(i * correlations, correlations);
        chunk.value[i] = flagged ? Complex() : 0.5F * (hands.front() + hands.back());
        chunk.weight[i] = flagged ? 0 : weight;
      }
    }
    ProductChunks chunks;
    chunks.push_back(std::move(chunk));
    return chunks;
  }

 private:
  Simulation simulation_;
  Observation observation_ = simulation_.observation();
  Synthesis synthesis_{simulation_};
  SampleCounts counts_;
  Numbering numbering_;
};

}  // namespace

std::unique_ptr<VisibilitySource> open_simulation(const SimulationOptions& options,
                                                  const RunContext& context) {
  return std::make_unique<SimulatedSource>(plan_simulation(options, context));
}

}  // namespace uvsplat
