#include "viewer/live/chart.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "engine/core/calendar.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/units.hpp"
#include "engine/samples/cuts.hpp"
#include "viewer/live/open_data.hpp"

namespace uvsplat::live {
namespace {

/// A series with more samples shows an even part of them, and one more in each cell of a grid.
constexpr std::uint64_t even_dots = 500'000;
constexpr int grid_columns = 1024;
constexpr int grid_rows = 512;

enum class Series { data, model, residual, flagged };

Complex value_of(const ChartSource& source, Series series, std::size_t chunk, std::size_t index) {
  if (series == Series::model) return source.model[chunk][index];
  return source.samples[chunk].value[index] -
         (series == Series::residual ? source.model[chunk][index] : 0);
}

/// Where samples lie in a chart.
class ChartAxes {
 public:
  ChartAxes(const ChartRequest& request, const OpenData& data) : request_(request) {
    if (request.y == ChartY::closure_phase) request_.x = ChartX::time;
    double low = 0;
    double high = std::max(data.extent.max_uv, 1.0);
    if (request_.x == ChartX::time) {
      std::tie(low, high) = std::tie(data.scans.front().start_s, data.scans.back().end_s);
      origin_ = std::floor(low / day_s) * day_s;
    } else if (request_.x == ChartX::frequency) {
      ChannelEdges all = data.bands.begin()->second;
      for (const auto& [number, band] : data.bands) all = hull(all, band);
      std::tie(low, high) = std::pair(all.low_hz, std::max(all.high_hz, all.low_hz + 1));
      origin_ = low;
    }
    const bool is_phase = request.y != ChartY::amplitude;
    whole_ = {{low - origin_, is_phase ? -180.0 : 0},
              {high - origin_, is_phase ? 180 : data.largest_amplitude}};
  }

  const std::array<int, 3>& antennas() const { return request_.antennas; }
  const Bounds& whole() const { return whole_; }
  double origin() const { return origin_; }
  double y(Complex value) const {
    return request_.y == ChartY::amplitude ? std::sqrt(std::norm(std::complex<double>(value)))
                                           : std::arg(value) / degree_rad;
  }

  /// Calls visit(row, index, x) for each kept sample of the chosen baselines.
  template <class Visitor>
  void for_each_shown(const SampleChunk& chunk, Visitor&& visit) const {
    const std::vector<double> scales = chunk.inverse_wavelengths();
    for (std::size_t row = 0; row < chunk.rows(); ++row) {
      const auto is_in_row = [&](int antenna) {
        return antenna == any_antenna || antenna == chunk.antenna1[row] ||
               antenna == chunk.antenna2[row];
      };
      if (!is_in_row(request_.antennas[0]) || !is_in_row(request_.antennas[1])) continue;
      const double length_m = std::hypot(chunk.uvw_m[row].u, chunk.uvw_m[row].v);
      for (std::size_t channel = 0, i = row * scales.size(); channel < scales.size();
           ++channel, ++i) {
        if (chunk.weight[i] == 0) continue;
        visit(row, i,
              request_.x == ChartX::distance
                  ? length_m * scales[channel]
                  : (request_.x == ChartX::time ? chunk.time_s[row] : chunk.frequency_hz[channel]) -
                        origin_);
      }
    }
  }

 private:
  ChartRequest request_;
  Bounds whole_;
  double origin_ = 0;
};

class DotThinner {
 public:
  explicit DotThinner(const ChartAxes& axes)
      : whole_(axes.whole()), taken_(grid_columns * grid_rows) {}

  /// Null if the point is left out.
  Dot* add(const SampleChunk& chunk, std::size_t row, double x, double y, std::uint64_t stride) {
    const auto cell = [](double share, int cells) {
      return static_cast<int>(std::clamp(share * cells, 0.0, cells - 1.0));
    };
    char& taken = taken_[cell((y - whole_.low.y) / whole_.height(), grid_rows) * grid_columns +
                         cell((x - whole_.low.x) / whole_.width(), grid_columns)];
    const bool is_due = ++skipped_ >= stride;
    if (is_due) skipped_ = 0;
    if (std::exchange(taken, 1) != 0 && !is_due) return nullptr;
    return &dots.emplace_back(Dot{static_cast<float>(x), static_cast<float>(y), chunk.time_s[row],
                                  static_cast<std::int16_t>(chunk.antenna1[row]),
                                  static_cast<std::int16_t>(chunk.antenna2[row])});
  }

  std::vector<Dot> dots;

 private:
  Bounds whole_;
  std::vector<char> taken_;
  std::uint64_t skipped_ = 0;
};

std::vector<Dot> sample_dots(const ChartAxes& axes, const ChartSource& source, Series series,
                             const Shading& shading, const RunContext& context) {
  std::uint64_t count = 0;
  for (const SampleChunk& chunk : source.samples)
    axes.for_each_shown(chunk, [&](auto...) { ++count; });
  DotThinner thinner(axes);
  for (std::size_t c = 0; c < source.samples.size(); ++c) {
    context.check_stop();
    axes.for_each_shown(source.samples[c], [&](std::size_t row, std::size_t i, double x) {
      Dot* const dot = thinner.add(source.samples[c], row, x,
                                   axes.y(value_of(source, series, c, i)), count / even_dots | 1);
      if (dot && series == Series::data)
        dot->shade = static_cast<float>(shading.shades(c, i).first);
    });
  }
  return std::move(thinner.dots);
}

std::vector<Dot> flagged_dots(const ChartAxes& axes, const ChartSource& source,
                              const RunContext& context) {
  const OpenData& data = *source.settings.data;
  const DataOptions& cuts = source.settings.options.data;
  const ChunkStage flagging =
      antenna_stage(cuts.excluded_antennas).then(exclusion_stage(cuts.drawn_exclusions));
  DotThinner thinner(axes);
  for (std::size_t c = 0; c < data.samples.size() && !flagging.empty(); ++c) {
    context.check_stop();
    ProductChunks left{data.samples[c]};
    if (source.product > 0) left.push_back(data.other_products[source.product - 1][c]);
    SampleCounts ignored;
    flagging.apply(left, ignored);
    const SampleChunk& all =
        source.product > 0 ? data.other_products[source.product - 1][c] : data.samples[c];
    axes.for_each_shown(all, [&](std::size_t row, std::size_t i, double x) {
      if (left.back().weight[i] == 0 && source.band.holds(all.frequency_hz[i % all.channels()]))
        thinner.add(all, row, x, axes.y(all.value[i]), 1 + thinner.dots.size() / even_dots * 1000);
    });
  }
  return std::move(thinner.dots);
}

/// The phase of the triple product, which is summed over the channels of each time.
std::vector<Dot> closure_dots(const ChartAxes& axes, const ChartSource& source, Series series) {
  if (series == Series::flagged) return {};
  using Sides =
      std::array<std::array<std::complex<double>, 3>, 2>;  // Of the data, and of the model.
  std::map<double, std::map<double, Sides>> triangles;     // By time and frequency.
  for (std::size_t c = 0; c < source.samples.size(); ++c) {
    const SampleChunk& chunk = source.samples[c];
    for (std::size_t row = 0; row < chunk.rows(); ++row) {
      for (int side = 0; side < 3; ++side) {
        const std::pair ends(axes.antennas()[side], axes.antennas()[(side + 1) % 3]);
        const bool forwards = ends == std::pair(chunk.antenna1[row], chunk.antenna2[row]);
        if (!forwards && ends != std::pair(chunk.antenna2[row], chunk.antenna1[row])) continue;
        for (std::size_t channel = 0, i = row * chunk.channels(); channel < chunk.channels();
             ++channel, ++i) {
          if (chunk.weight[i] == 0) continue;
          Sides& sides =
              triangles[std::round(chunk.time_s[row] * 10) / 10][chunk.frequency_hz[channel]];
          const Complex model = source.model.empty() ? 0 : source.model[c][i];
          sides[0][side] = forwards ? chunk.value[i] : std::conj(chunk.value[i]);
          sides[1][side] = forwards ? model : std::conj(model);
        }
      }
    }
  }
  std::vector<Dot> dots;
  for (const auto& [time_s, channels] : triangles) {
    std::array<std::complex<double>, 2> sums;
    for (const auto& [hz, sides] : channels) {
      for (int i = 0; i < 2; ++i) sums[i] += sides[i][0] * sides[i][1] * sides[i][2];
    }
    const std::complex<double> shown = series == Series::data    ? sums[0]
                                       : series == Series::model ? sums[1]
                                                                 : sums[0] * std::conj(sums[1]);
    if (shown != 0.0)
      dots.push_back({static_cast<float>(time_s - axes.origin()),
                      static_cast<float>(std::arg(shown) / degree_rad), time_s});
  }
  return dots;
}

/// Describes samples by runs of channels, and joins a baseline's rows that have the same run.
class SpanMerger {
 public:
  void add(const SampleChunk& chunk, const std::vector<char>& caught) {
    std::vector<std::size_t> rising(chunk.channels());
    std::iota(rising.begin(), rising.end(), 0);
    std::ranges::sort(rising, {}, [&](std::size_t channel) { return chunk.frequency_hz[channel]; });
    for (std::size_t row = 0; row < chunk.rows(); ++row) {
      Runs& earlier =
          last_runs_[{chunk.antenna1[row], chunk.antenna2[row], chunk.frequency_hz.front()}];
      Runs present;
      const auto is_caught = [&](std::size_t channel) {
        return caught[row * rising.size() + channel] != 0;
      };
      for (auto first = rising.begin();
           (first = std::find_if(first, rising.end(), is_caught)) != rising.end();) {
        const auto end = std::find_if_not(first, rising.end(), is_caught);
        const std::pair band(chunk.frequency_hz[*first], chunk.frequency_hz[end[-1]]);
        const double time_s = chunk.time_s[row];
        const auto open = earlier.find(band);
        const bool goes_on = open != earlier.end() && spans[open->second].end_s < time_s;
        if (!goes_on)
          spans.push_back(
              {chunk.antenna1[row], chunk.antenna2[row], time_s, time_s, band.first, band.second});
        spans[present[band] = goes_on ? open->second : spans.size() - 1].end_s = time_s;
        first = end;
      }
      earlier = std::move(present);
    }
  }

  std::vector<BaselineSpan> spans;

 private:
  using Runs = std::map<std::pair<double, double>, std::size_t>;  ///< To their places in `spans`.

  std::map<std::tuple<int, int, double>, Runs> last_runs_;  ///< By baseline and band.
};

}  // namespace

Chart make_chart(gpu::Device& device, const ChartRequest& request, const ChartSource& source,
                 const Shading& shading, const RunContext& context) {
  const ChartAxes axes(request, *source.settings.data);
  const bool has_model = !source.model.empty();
  const std::array wanted{request.data, request.model && has_model, request.residual && has_model,
                          request.data};
  std::array<std::vector<Dot>, wanted.size()> dots;
  parallel_for(dots.size(), [&](std::size_t i) {
    const auto series = static_cast<Series>(i);
    if (!wanted[i]) return;
    dots[i] = request.y == ChartY::closure_phase ? closure_dots(axes, source, series)
              : series == Series::flagged        ? flagged_dots(axes, source, context)
                                          : sample_dots(axes, source, series, shading, context);
  });
  Chart chart{.request = request, .bounds = axes.whole(), .origin = axes.origin()};
  if (request.y == ChartY::amplitude) {
    float largest = 0;
    // Wild points that are flagged would flatten the rest.
    for (const std::vector<Dot>& series : std::span(dots).first(3)) {
      for (const Dot& dot : series) largest = std::max(largest, dot.y);
    }
    if (largest > 0) chart.bounds.high.y = largest;
  }
  chart.data = make_cloud(device, std::move(dots[0]),
                          request.y == ChartY::closure_phase ? Shading{.low = -1} : shading);
  chart.model = make_cloud(device, std::move(dots[1]), {});
  chart.residual = make_cloud(device, std::move(dots[2]), {});
  chart.flagged = make_cloud(device, std::move(dots[3]), {});
  return chart;
}

std::vector<BaselineSpan> find_lassoed(const Lasso& lasso, const ChartSource& source,
                                       const RunContext& context) {
  const ChartAxes axes(lasso.chart, *source.settings.data);
  SpanMerger spans;
  for (std::size_t c = 0; c < source.samples.size(); ++c) {
    context.check_stop();
    const SampleChunk& chunk = source.samples[c];
    std::vector<char> caught(chunk.size());
    axes.for_each_shown(chunk, [&](std::size_t /*row*/, std::size_t i, double x) {
      const auto holds = [&](Series series) {
        return lasso.outline.contains({x, axes.y(value_of(source, series, c, i))});
      };
      caught[i] = (lasso.chart.data && holds(Series::data)) ||
                  (lasso.chart.residual && !source.model.empty() && holds(Series::residual));
    });
    spans.add(chunk, caught);
  }
  return std::move(spans.spans);
}

}  // namespace uvsplat::live
