#include "engine/samples/compress.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

#include "engine/core/parallel.hpp"
#include "engine/core/units.hpp"
#include "engine/ops/kernels/sample_extent.hpp"
#include "engine/samples/run_merger.hpp"

namespace uvsplat {
namespace {

constexpr std::size_t max_merged_at_once = 4096;
constexpr std::size_t merged_chunk_rows = std::size_t{1} << 16;

struct Row {
  SampleChunk* chunk;
  std::size_t index;

  double time_s() const { return chunk->time_s[index]; }
  Uvw uvw(double inverse_wavelength) const {
    const auto [u, v, w] = chunk->uvw_m[index];
    return {u * inverse_wavelength, v * inverse_wavelength, w * inverse_wavelength};
  }
};

/// One baseline in one set of channels, through all the chunks.
struct Track {
  std::vector<Row> rows;
  std::vector<PathSample> merged;
  double error = 0;
};

std::vector<Track> find_tracks(SampleSet& samples) {
  std::map<std::vector<double>, std::map<std::pair<int, int>, std::size_t>> bands;
  std::vector<Track> tracks;
  for (SampleChunk& chunk : samples) {
    if (chunk.size() == 0) continue;
    auto& baselines = bands[chunk.frequency_hz];
    for (std::size_t row = 0; row < chunk.rows(); ++row) {
      const auto [entry, is_new] =
          baselines.try_emplace({chunk.antenna1[row], chunk.antenna2[row]}, tracks.size());
      if (is_new) tracks.emplace_back();
      tracks[entry->second].rows.push_back({&chunk, row});
    }
  }
  return tracks;
}

/// Moves what it can merge out of a track's chunks, where it leaves dropped samples.
class TrackCompressor {
 public:
  TrackCompressor(Track& track, const ImageGeometry& geometry, double error)
      : track_(track),
        merger_(geometry, error),
        scales_(track.rows.front().chunk->inverse_wavelengths()),
        channels_(scales_.size()) {
    std::iota(channels_.begin(), channels_.end(), 0);
    std::ranges::sort(channels_, {}, [&](std::size_t i) { return std::pair(scales_[i], i); });
    std::ranges::sort(track.rows, {}, [](const Row& row) {
      return std::tuple(row.time_s(), row.chunk, row.index);
    });
  }

  void run() {
    if (ratio_in_time() >= ratio_in_frequency()) {
      for (const std::size_t channel : channels_) {
        for (const Row& row : track_.rows) extend_path(row, channel, row.time_s());
        merge_path();
      }
    } else {
      for (const Row& row : track_.rows) {
        for (const std::size_t channel : channels_) extend_path(row, channel, scales_[channel]);
        merge_path();
      }
    }
    track_.error = merger_.worst_error();
  }

 private:
  /// The ratio to expect of a straight path with even steps.
  double expected_ratio(std::size_t count, double step) const {
    double best = 1;
    for (int means = 1; means <= RunMerger::max_means; ++means) {
      const double run = step > 0 ? merger_.longest_run(means) / step + 1 : max_merged_at_once;
      best = std::max(best, std::min(run, static_cast<double>(count)) / means);
    }
    return best;
  }

  double ratio_in_time() const {
    const std::vector<Row>& rows = track_.rows;
    const double scale = scales_[channels_[channels_.size() / 2]];
    std::vector<double> steps;
    for (std::size_t i = 1; i < rows.size(); ++i)
      steps.push_back(merger_.phase_between(rows[i - 1].uvw(scale), rows[i].uvw(scale)));
    if (steps.empty()) return 1;
    const auto median = steps.begin() + std::ssize(steps) / 2;
    std::nth_element(steps.begin(), median, steps.end());
    return expected_ratio(rows.size(), *median);
  }

  double ratio_in_frequency() const {
    const Row& row = track_.rows[track_.rows.size() / 2];
    const double band = merger_.phase_between(row.uvw(scales_[channels_.front()]),
                                              row.uvw(scales_[channels_.back()]));
    return expected_ratio(channels_.size(), band / static_cast<double>(channels_.size()));
  }

  void extend_path(const Row& row, std::size_t channel, double along) {
    const std::size_t index = row.index * scales_.size() + channel;
    const float weight = row.chunk->weight[index];
    if (weight == 0) return;
    const Uvw uvw = row.uvw(scales_[channel]);
    distance_.push_back(
        path_.empty() ? 0 : distance_.back() + merger_.phase_between(path_.back().uvw, uvw));
    path_.push_back({along, uvw, weight, row.chunk->exact_value(index)});
    origins_.emplace_back(row.chunk, index);
  }

  /// The longest run from `first`, of up to `count` samples, that is worth trying.
  std::size_t promising_run(std::size_t first, std::size_t count) const {
    for (; count > 1; --count) {
      const auto means = static_cast<int>(std::min<std::size_t>(count / 2, RunMerger::max_means));
      if (distance_[first + count - 1] - distance_[first] <= merger_.longest_run(means)) break;
    }
    return count;
  }

  void merge_path() {
    const double longest = merger_.longest_run(RunMerger::max_means);
    for (std::size_t first = 0, end = 0; first < path_.size();) {
      const std::size_t limit = std::min(path_.size(), first + max_merged_at_once);
      while (end < limit && distance_[end] - distance_[first] <= longest) ++end;
      const std::size_t hoped = promising_run(first, end - first);
      std::size_t count = hoped;
      while (count > 1 && !merger_.merge(std::span(path_).subspan(first, count), track_.merged))
        count = promising_run(first, count * 3 / 4);
      if (count > 1) {
        for (std::size_t i = first; i < first + count; ++i) drop(i);
        first += count;
      } else {
        // Where coordinates are too rough to merge, trying from every sample would take long.
        first += hoped / 4 + 1;
      }
    }
    path_.clear();
    distance_.clear();
    origins_.clear();
  }

  void drop(std::size_t on_path) {
    const auto [chunk, index] = origins_[on_path];
    chunk->weight[index] = 0;
    chunk->value[index] = 0;
    if (!chunk->remainder.empty()) chunk->remainder[index] = 0;
  }

  Track& track_;
  RunMerger merger_;
  std::vector<double> scales_;
  std::vector<std::size_t> channels_;  ///< By frequency.
  std::vector<PathSample> path_;
  std::vector<double> distance_;  ///< Along the path, in RunMerger's radians.
  std::vector<std::pair<SampleChunk*, std::size_t>> origins_;
};

/// Each mean has a place of its own, so it is a row, at a wavelength of one metre.
void append_means(const Track& track, SampleSet& chunks) {
  const Row& row = track.rows[track.rows.size() / 2];
  for (const PathSample& mean : track.merged) {
    if (chunks.empty() || chunks.back().rows() == merged_chunk_rows)
      chunks.push_back({{light_speed_m_s}});
    SampleChunk& chunk = chunks.back();
    chunk.uvw_m.push_back(mean.uvw);
    chunk.time_s.push_back(row.time_s());
    chunk.antenna1.push_back(row.chunk->antenna1[row.index]);
    chunk.antenna2.push_back(row.chunk->antenna2[row.index]);
    chunk.value.emplace_back(mean.value);
    chunk.weight.push_back(static_cast<float>(mean.weight));
  }
}

void remove_empty_rows(SampleChunk& chunk) {
  const std::size_t channels = chunk.channels();
  std::vector<std::size_t> kept;
  for (std::size_t row = 0; row < chunk.rows(); ++row) {
    const std::span weights(chunk.weight.data() + row * channels, channels);
    if (std::ranges::any_of(weights, [](float weight) { return weight > 0; })) kept.push_back(row);
  }
  if (kept.size() == chunk.rows()) return;
  std::vector<std::size_t> all(channels);
  std::iota(all.begin(), all.end(), 0);
  chunk = part_of(chunk, kept, all);
}

}  // namespace

Compression compress(SampleSet samples, const ImageGeometry& geometry, double error,
                     const RunContext& context) {
  Compression result{.before = measure_extent(samples).count};
  std::vector<Track> tracks = find_tracks(samples);
  parallel_for(tracks.size(), [&](std::size_t i) {
    context.check_stop();
    TrackCompressor(tracks[i], geometry, error).run();
  });
  for (Track& track : tracks) {
    append_means(track, result.samples);
    result.error = std::max(result.error, track.error);
    track = {};
  }
  parallel_for(samples.size(), [&](std::size_t i) { remove_empty_rows(samples[i]); });
  for (SampleChunk& chunk : samples) {
    if (chunk.size() > 0) result.samples.push_back(std::move(chunk));
  }
  result.after = measure_extent(result.samples).count;
  return result;
}

}  // namespace uvsplat
