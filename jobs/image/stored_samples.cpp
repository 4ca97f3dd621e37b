#include "jobs/image/stored_samples.hpp"

#include <numeric>
#include <random>

#include "engine/formats/datasets/spectral_choice.hpp"
#include "jobs/lines/line_channels.hpp"

namespace uvsplat {
namespace {

/// A row whose time was not finite has no step, and no sample.
int step_at(const Numbering& numbering, std::size_t input, double time_s) {
  const std::map<double, int>& steps = numbering.step_at_s.at(input);
  const auto found = steps.find(time_s);
  return found == steps.end() ? -1 : found->second;
}

class Replay final : public VisibilitySource {
 public:
  Replay(const StoredSamples& stored, const Selection& wanted)
      : stored_(stored),
        observation_(stored.observation),
        numbering_(stored.numbering),
        steps_(overlap(stored.steps, wanted.interval.value_or(stored.steps))),
        channels_(stored.channels_in(wanted)) {
    if (steps_.empty() || channels_.empty()) stored.nothing_left("select more times and channels");
    if (steps_ != stored.steps) {
      numbering_.steps = steps_;
      observation_.start_time_s = stored.step_times_s.lower_bound(steps_.begin)->second;
    }
    if (channels_ == stored.channels) return;
    std::erase_if(numbering_.channels,
                  [&](const auto& band) { return !has(channels_, band.first); });
    if (numbering_.channels.empty()) stored.nothing_left("select more channels");
    const double low_hz = numbering_.channels.begin()->second.low_hz;
    observation_.bandwidth_hz = numbering_.channels.rbegin()->second.high_hz - low_hz;
    observation_.centre_frequency_hz = low_hz + observation_.bandwidth_hz / 2;
  }

  const Observation& observation() const override { return observation_; }
  const Numbering& numbering() const override { return numbering_; }
  Instrument instrument() override { return stored_.instrument; }
  void rewind() override { next_ = unselected_ = 0; }
  double product_bytes() const override {
    return stored_.bytes() / static_cast<double>(1 + stored_.other_products.size());
  }
  double fraction_read() const override {
    return static_cast<double>(next_) / static_cast<double>(stored_.samples.size());
  }
  SampleCounts counts() const override {
    return {stored_.counts.kept - unselected_, stored_.counts.dropped};
  }

  ProductChunks next_products() override {
    if (next_ == stored_.samples.size()) return {};
    ProductChunks chunks{stored_.samples[next_]};
    for (const SampleSet& other : stored_.other_products) chunks.push_back(other[next_]);
    ++next_;
    if (steps_ != stored_.steps || channels_ != stored_.channels) drop_unselected(chunks);
    return chunks;
  }

 private:
  static bool has(IndexRange range, int number) {
    return number >= range.begin && number < range.end;
  }

  void drop_unselected(ProductChunks& chunks) {
    const SampleChunk& first = chunks.front();
    std::vector<int> channels;
    channels.reserve(first.channels());
    for (const double hz : first.frequency_hz) channels.push_back(numbering_.channel_at_hz.at(hz));
    for (std::size_t row = 0, index = 0; row < first.rows(); ++row) {
      const bool in_time = has(steps_, step_at(numbering_, first.input, first.time_s[row]));
      for (std::size_t i = 0; i < channels.size(); ++i, ++index) {
        if (in_time && has(channels_, channels[i])) continue;
        unselected_ += first.weight[index] > 0 ? 1 : 0;
        for (SampleChunk& chunk : chunks) {
          chunk.value[index] = chunk.weight[index] = 0;
          if (!chunk.remainder.empty()) chunk.remainder[index] = 0;
        }
      }
    }
  }

  const StoredSamples& stored_;
  Observation observation_;
  Numbering numbering_;
  IndexRange steps_;
  IndexRange channels_;
  std::size_t next_ = 0;
  std::uint64_t unselected_ = 0;
};

void find_steps_and_channels(StoredSamples& stored) {
  for (const SampleChunk& chunk : stored.samples) {
    for (const double time_s : chunk.time_s) {
      const int step = step_at(stored.numbering, chunk.input, time_s);
      if (step >= 0) stored.step_times_s.try_emplace(step, time_s);
    }
    for (const double hz : chunk.frequency_hz) {
      const int channel = stored.numbering.channel_at_hz.at(hz);
      stored.bands[channel] = stored.numbering.channels.at(channel);
    }
  }
  stored.steps = {stored.step_times_s.begin()->first, stored.step_times_s.rbegin()->first + 1};
  stored.channels = {stored.bands.begin()->first, stored.bands.rbegin()->first + 1};
}

}  // namespace

double StoredSamples::bytes() const {
  std::size_t sum = 0;
  for (const SampleChunk& chunk : samples) sum += chunk.bytes();
  return static_cast<double>(sum * (1 + other_products.size()));
}

IndexRange StoredSamples::channels_in(const Selection& wanted) const {
  return wanted.spectral ? channels : overlap(channels, wanted.channels.value_or(channels));
}

std::unique_ptr<VisibilitySource> StoredSamples::replay(const Selection& wanted) const {
  return std::make_unique<Replay>(*this, wanted);
}

StoredSamples StoredSamples::subset(double share) const {
  StoredSamples some{{{origin, observation}},
                     source,
                     planes,
                     would_convert,
                     {},
                     instrument,
                     numbering,
                     steps,
                     channels,
                     step_times_s,
                     bands};
  // A fixed stride could keep to a few baselines, since they recur at a fixed stride too.
  std::mt19937 random;
  for (const SampleChunk& chunk : samples) {
    std::vector<std::size_t> rows;
    for (std::size_t row = 0; row < chunk.rows(); ++row) {
      if (static_cast<double>(random()) <= share * std::mt19937::max()) rows.push_back(row);
    }
    std::vector<std::size_t> all_channels(chunk.channels());
    std::iota(all_channels.begin(), all_channels.end(), 0);
    if (!rows.empty()) some.samples.push_back(part_of(chunk, rows, all_channels));
  }
  some.extent = measure_extent(some.samples);
  some.counts.kept = some.extent.count;
  return some;
}

StoredSamples store_samples(ImagingOptions options, const RunContext& context) {
  options.data.selection.spectral.reset();
  options = with_channels(options, context);
  complete_line_free(options, context);
  StoredSamples stored;
  stored.planes = options.planes;
  DataOptions& data = stored.source;
  data = {.inputs = options.data.inputs,
          .selection = options.data.selection,
          .shift = options.data.shift,
          .lines = options.data.lines};
  data.selection.remainders = options.epsilon < min_single_epsilon;
  const auto source = open_source(data.inputs, data.selection, context);
  SampleFeed feed(*source, data, context);
  stored.other_products.resize(data.selection.products.size() - 1);
  check_room(feed.origin(),
             source->product_bytes() * static_cast<double>(data.selection.products.size()),
             options.memory_budget());
  static_cast<DataSummary&>(stored) = feed.read_all([&](ProductChunks chunks) {
    stored.samples.push_back(std::move(chunks.front()));
    for (std::size_t i = 1; i < chunks.size(); ++i)
      stored.other_products[i - 1].push_back(std::move(chunks[i]));
  });
  stored.extent = measure_extent(stored.samples);
  stored.numbering = source->numbering();
  stored.would_convert =
      !data.selection.spectral && choose_spectral_plan(*source, {}, {.channels = 0}, {}).plan;
  if (options.has_beam_image()) stored.instrument = source->instrument();
  stored.instrument.stations = source->stations();
  find_steps_and_channels(stored);
  return stored;
}

}  // namespace uvsplat
