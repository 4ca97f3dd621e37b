#include "jobs/correlate/correlated_source.hpp"

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/samples/product_former.hpp"

namespace uvsplat {
namespace {

IndexRange selected(const std::optional<IndexRange>& wanted, int count, std::string_view flag) {
  const IndexRange range = overlap(wanted.value_or(IndexRange{0, count}), {0, count});
  if (!range.empty()) return range;
  throw UsageError(
      fmt::format("{} selects nothing; the correlator makes numbers 0 to {}", flag, count - 1));
}

std::vector<std::string> correlations_of(const TrackLayout& layout) {
  std::vector<std::string> names{"XX", "XY", "YX", "YY"};
  if (layout.circular_feeds) names = {"RR", "RL", "LR", "LL"};
  names.resize(layout.correlations);
  return names;
}

std::vector<ProductHands> hands_for(const TrackLayout& layout, std::span<const Product> products) {
  std::vector<ProductHands> all;
  for (const Product product : products) {
    const auto hands = find_hands(correlations_of(layout), product);
    if (!hands) {
      throw UsageError(fmt::format("{} needs {}, which these feeds do not give; change --pol",
                                   name_of(product), describe_needed(product)));
    }
    all.push_back({*hands});
  }
  return all;
}

class CorrelatedSource final : public VisibilitySource {
 public:
  CorrelatedSource(Correlator& correlator, const Selection& selection)
      : correlator_(correlator),
        layout_(correlator.plan().layout),
        hands_(hands_for(layout_, selection.products)),
        remainders_(selection.remainders),
        channels_(selected(selection.channels, layout_.band.channels, "--channel-range")) {
    require(selection.channel_gaps.empty(),
            "the correlator takes one --channel-range; for several, write a file with --output");
    const Band& band = layout_.band;
    for (int channel = channels_.begin; channel < channels_.end; ++channel) {
      const double hz = band.frequency_hz(channel);
      selected_.push_back({.nominal_hz = hz, .width_hz = band.step_hz()});
      numbering_.channels[channel] = {hz - band.step_hz() / 2, hz + band.step_hz() / 2};
      numbering_.channel_at_hz[hz] = channel;
    }
    numbering_.steps = selected(selection.interval, layout_.times, "--interval");
    std::map<double, int>& step_at_s = numbering_.step_at_s.emplace_back();
    for (int step = 0; step < layout_.times; ++step) step_at_s[layout_.time_s(step)] = step;
    observation_ = {
        .telescope = layout_.array.name,
        .object = layout_.field,
        .phase_centre = layout_.centre,
        .spectral_frame = "TOPOCENT",
        .start_time_s = layout_.time_s(numbering_.steps.begin),
        .centre_frequency_hz = (selected_.front().nominal_hz + selected_.back().nominal_hz) / 2,
        .bandwidth_hz = channels_.size() * band.step_hz()};
  }

  const Observation& observation() const override { return observation_; }
  const Numbering& numbering() const override { return numbering_; }
  SampleCounts counts() const override { return counts_; }
  double fraction_read() const override {
    return static_cast<double>(done_) / numbering_.steps.size();
  }

  Instrument instrument() override {
    std::vector<Station> stations;
    stations.reserve(layout_.array.antennas.size());
    for (const Antenna& antenna : layout_.array.antennas)
      stations.push_back({.name = antenna.name, .position_m = antenna.position_m});
    return {.telescope = layout_.array.name,
            .stations = {stations},
            .circular_feeds = layout_.circular_feeds,
            .pointings = {layout_.centre}};
  }

  double product_bytes() const override {
    return static_cast<double>(correlator_.plan().shape.baselines()) * numbering_.steps.size() *
           channels_.size() * (sizeof(Complex) + sizeof(float));
  }

  void rewind() override {
    done_ = 0;
    counts_ = {};
  }

  ProductChunks next_products() override {
    if (done_ == numbering_.steps.size()) return {};
    TrackRows rows = correlator_.integrate(numbering_.steps.begin + done_++);
    VisBlock block{.correlations = correlations_of(layout_),
                   .uvw_m = std::move(rows.uvw_m),
                   .time_s = std::move(rows.time_s),
                   .antenna1 = std::move(rows.antenna1),
                   .antenna2 = std::move(rows.antenna2),
                   .value = std::move(rows.value),
                   .weight = std::move(rows.weight)};
    block.flag.resize(block.weight.size());
    for (std::size_t i = 0; i < block.flag.size(); ++i) block.flag[i] = block.weight[i] == 0;
    const std::size_t antennas = layout_.array.antennas.size();
    FormedChunks formed;
    ProductFormer former(hands_, {.remainders = remainders_}, {block.rows() - antennas}, formed);
    former.choose_channels(selected_, {&channels_, 1});
    for (int row = 0; row < std::ssize(block.uvw_m); ++row) {
      if (block.antenna1[row] != block.antenna2[row]) former.add_rows(block, {row, row + 1});
    }
    counts_ += formed.counts;
    counts_[DropReason::autocorrelation] += antennas * selected_.size();
    return formed.finished.empty() ? ProductChunks() : std::move(formed.finished.front());
  }

 private:
  Correlator& correlator_;
  const TrackLayout& layout_;
  std::vector<ProductHands> hands_;
  bool remainders_;
  IndexRange channels_;
  std::vector<Channel> selected_;
  Numbering numbering_;
  Observation observation_;
  SampleCounts counts_;
  int done_ = 0;
};

}  // namespace

std::unique_ptr<VisibilitySource> open_correlation(Correlator& correlator,
                                                   const Selection& selection) {
  if (!correlator.plan().geometry)
    throw UsageError("--then needs the antennas' positions; give --antennas FILE");
  if (!selection.field.empty() || !selection.windows.empty() || !selection.data_column.empty() ||
      selection.subtract_model) {
    throw UsageError(
        "the correlator makes one field and one window, with no columns; leave out --field, "
        "--spws, --data-column and --subtract-model");
  }
  return std::make_unique<CorrelatedSource>(correlator, selection);
}

}  // namespace uvsplat
