#pragma once

#include "jobs/correlate/correlation_plan.hpp"

namespace uvsplat {

/// Turns voltages into visibilities, one integration at a time and in any order.
class Correlator {
 public:
  /// `context` must outlive it, for it to notice a stop.
  Correlator(const CorrelateOptions& options, const RunContext& context);

  const CorrelationPlan& plan() const { return plan_; }
  /// "the CPU", or the device's name.
  std::string device_name() const;
  /// Every baseline, with the autocorrelations. A value is the mean of as many products as its
  /// weight says.
  TrackRows integrate(int step);

 private:
  /// How an input is brought into step with the phase centre's wavefront, in one block.
  struct Delay {
    double seconds = 0;
    double per_sample_s = 0;
  };

  void start_engine(const CorrelateOptions& options);
  std::vector<Delay> delays(std::int64_t first_sample, std::int64_t count) const;
  void fill_block(std::int64_t first_sample, int spectra);
  void fill_signal(int band, int input, std::int64_t first_sample, int spectra, const Delay& delay);
  void count_losses();
  void average(TrackRows& rows) const;

  const RunContext& context_;
  CorrelationPlan plan_;
  std::unique_ptr<gpu::Device> device_;
  std::unique_ptr<FxEngine> engine_;
  VoltageBlock block_;
  /// A bit for each spectrum of each signal of the block, set where it was not recorded.
  std::vector<std::uint64_t> gaps_;
  /// Spectra that the integration lacks: [(band × baselines + baseline) × products + product].
  /// Empty if there is none.
  std::vector<std::int64_t> losses_;
  BulkVector<std::complex<double>> sums_;
};

}  // namespace uvsplat
