#include "compute/methods/idg/partition.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "compute/methods/idg/channels.hpp"
#include "compute/methods/idg/pixel_tables.hpp"
#include "engine/core/parallel.hpp"

namespace uvsplat::idg {
namespace {

/// A group's runs are summed in floats, one after another.
constexpr int runs_per_group = 128;

/// A stable radix sort, of places below `end`.
void sort_by_place(BulkVector<Run>& runs, std::uint64_t end) {
  constexpr int digit_bits = 11;
  constexpr std::size_t digits = 1 << digit_bits;
  const std::size_t block = std::max<std::size_t>(runs.size() / thread_count() + 1, 1 << 16);
  BulkVector<Run> sorted(runs.size());
  for (int shift = 0; end >> shift != 0; shift += digit_bits) {
    const auto digit = [&](std::size_t i) { return (runs[i].place >> shift) % digits; };
    std::vector<std::array<std::size_t, digits>> starts(runs.size() / block + 1);
    parallel_blocks(runs.size(), block, [&](std::size_t first, std::size_t last) {
      auto& counts = starts[first / block];
      for (std::size_t i = first; i < last; ++i) ++counts[digit(i)];
    });
    for (std::size_t value = 0, total = 0; value < digits; ++value) {
      for (auto& counts : starts) total += std::exchange(counts[value], total);
    }
    parallel_blocks(runs.size(), block, [&](std::size_t first, std::size_t last) {
      auto& next = starts[first / block];
      for (std::size_t i = first; i < last; ++i) sorted[next[digit(i)]++] = runs[i];
    });
    runs.swap(sorted);
  }
}

auto key_of(const glsl::IdgGroup& view) {
  return std::tuple(view.pattern, view.first_screen, view.second_screen, view.turns_per_tec,
                    view.handedness);
}

/// A row's place in cells, and its w, for each Hz.
Uvw cells_per_hz(const Uvw& baseline_m, const ImagingPlan& grid) {
  const double scale = (baseline_m.w < 0 ? -1 : 1) / light_speed_m_s;
  return {baseline_m.u * scale * grid.cells_per_u(), baseline_m.v * scale * grid.cells_per_v(),
          baseline_m.w * scale};
}

}  // namespace

Partition::Partition(const OperatorRequest& request, std::size_t product, const Plan& plan,
                     const BatchLimits& limits, const RunContext& context)
    : request_(request),
      plan_(plan),
      product_(product),
      samples_(*request.samples[product]),
      reach_u_(static_cast<int>(plan.grid.span_u() / 2 / plan.tile) + 2),
      reach_v_(static_cast<int>(plan.grid.span_v() / 2 / plan.tile) + 2),
      layers_(plan.grid.planes.count()) {
  std::vector<BulkVector<Run>> of_chunk(samples_.size());
  parallel_for(samples_.size(), [&](std::size_t i) {
    context.check_stop();
    of_chunk[i] = cut_into_runs(i);
  });
  std::vector<std::size_t> starts{0};
  for (const BulkVector<Run>& runs : of_chunk) starts.push_back(starts.back() + runs.size());
  runs_.resize(starts.back());
  parallel_for(samples_.size(), [&](std::size_t i) {
    std::ranges::copy(std::exchange(of_chunk[i], {}), runs_.data() + starts[i]);
  });
  sort_by_place(runs_, layers_.size() * (2 * reach_u_ + 1) * (2 * reach_v_ + 1));
  context.check_stop();

  if (request.screens || !request.beams.empty()) {
    std::vector<std::span<Run>> places;
    for (std::size_t first = 0, end = 0; first < runs_.size(); first = end) {
      while (end < runs_.size() && runs_[end].place == runs_[first].place) ++end;
      places.emplace_back(&runs_[first], end - first);
    }
    parallel_for(places.size(), [&](std::size_t i) { sort_by_view(places[i]); });
  }
  deal(limits);
}

BulkVector<Run> Partition::cut_into_runs(std::size_t chunk_index) const {
  const SampleChunk& chunk = samples_[chunk_index];
  const ImagingPlan& grid = plan_.grid;
  const PatternMap patterns =
      request_.beams.empty() ? PatternMap{} : request_.beams[product_]->map(chunk);
  const double max_turns = std::max(grid.span_u(), grid.span_v()) / 4 -
                           grid.extent.max_w * n_minus_1(grid.geometry.r_squared(0, 0));
  const auto joins =
      joinable_channels(chunk, request_.screens.get(), patterns, 0.01 * grid.epsilon / max_turns);
  // Tile t has its centre at t · tile + 1/2.
  const double per_cell = 1.0 / plan_.tile;
  const double origin_u = reach_u_ + 0.5 - 0.5 * per_cell;
  const double origin_v = reach_v_ + 0.5 - 0.5 * per_cell;
  const std::int64_t last_layer = grid.planes.count() - 1;

  BulkVector<Run> runs;
  for (std::uint32_t row = 0; row < chunk.rows(); ++row) {
    const Uvw rate = cells_per_hz(chunk.uvw_m[row], grid);
    const float* weights = &chunk.weight[row * chunk.channels()];
    bool open = false;
    for (std::uint32_t channel = 0; channel < chunk.channels(); ++channel) {
      open = open && joins[channel] != 0;
      if (weights[channel] == 0) continue;
      const double hz = chunk.frequency_hz[channel];
      const auto layer = std::min(
          static_cast<std::int64_t>((rate.w * hz - grid.planes.min_w) * grid.planes.slabs_per_w),
          last_layer);
      const auto u = static_cast<std::int64_t>(rate.u * hz * per_cell + origin_u);
      const auto v = static_cast<std::int64_t>(rate.v * hz * per_cell + origin_v);
      const std::uint64_t place = (layer * (2 * reach_u_ + 1) + u) * (2 * reach_v_ + 1) + v;
      if (open && runs.back().place == place &&
          static_cast<int>(channel - runs.back().channel) < plan_.longest_run) {
        runs.back().count = channel - runs.back().channel + 1;
        continue;
      }
      const int pattern =
          patterns.of_row.empty() ? 0 : patterns.of_row[row] + patterns.of_channel[channel];
      runs.push_back({place, static_cast<std::uint32_t>(chunk_index), row, channel, 1,
                      chunk.uvw_m[row].w < 0, pattern});
      open = true;
    }
  }
  return runs;
}

Partition::Place Partition::place_of(const Run& run) const {
  const std::uint64_t row = run.place / (2 * reach_v_ + 1);
  return {static_cast<int>(row / (2 * reach_u_ + 1)), static_cast<int>(row % (2 * reach_u_ + 1)),
          static_cast<int>(run.place % (2 * reach_v_ + 1))};
}

glsl::IdgGroup Partition::view_of(const Run& run) const {
  glsl::IdgGroup view{.pattern = run.pattern, .handedness = 1};
  if (!request_.screens) return view;
  const SampleChunk& chunk = samples_[run.chunk];
  const double time_s = chunk.time_s[run.row];
  const double hz = chunk.frequency_hz[run.channel];
  view.first_screen = table_of_screen(request_, plan_, chunk.antenna1[run.row], time_s, hz);
  view.second_screen = view.first_screen - chunk.antenna1[run.row] + chunk.antenna2[run.row];
  if (request_.screens->is_tec())
    view.turns_per_tec = static_cast<float>(tec_phase_rad_hz / (2 * pi * hz));
  if (run.conjugated) view.handedness = -1;
  return view;
}

void Partition::sort_by_view(std::span<Run> runs) const {
  std::vector<std::pair<decltype(key_of({})), std::size_t>> order;
  order.reserve(runs.size());
  for (std::size_t i = 0; i < runs.size(); ++i) order.emplace_back(key_of(view_of(runs[i])), i);
  std::ranges::sort(order);
  const std::vector<Run> unsorted(runs.begin(), runs.end());
  for (std::size_t i = 0; i < runs.size(); ++i) runs[i] = unsorted[order[i].second];
}

glsl::IdgSubgrid Partition::subgrid_at(const Place& place, int first_group) const {
  const int colours = plan_.colours_per_axis();
  return {.first_group = first_group,
          .end_group = first_group,
          .first_u = (place.u - reach_u_) * plan_.tile + 1 - plan_.side / 2,
          .first_v = (place.v - reach_v_) * plan_.tile + 1 - plan_.side / 2,
          .colour = place.u % colours * colours + place.v % colours};
}

void Partition::deal(const BatchLimits& limits) {
  const double max_rows = limits.cells / (2 * reach_v_ * plan_.tile + plan_.side + 64);
  const int pattern_offset = first_pattern(request_, product_);
  for (std::size_t first = 0, end = 0; first < runs_.size(); first = end) {
    const std::uint64_t place_number = runs_[first].place;
    const Place place = place_of(runs_[first]);
    glsl::IdgGroup group = view_of(runs_[first]);
    std::size_t values = 0;
    for (; end < runs_.size() && end - first < runs_per_group && runs_[end].place == place_number &&
           key_of(view_of(runs_[end])) == key_of(group);
         ++end)
      values += runs_[end].count;

    Layer& layer = layers_[place.layer];
    const glsl::IdgSubgrid wanted = subgrid_at(place, 0);
    bool new_share = layer.shares.empty();
    bool new_subgrid = true;
    if (!new_share) {
      const Share& share = layer.shares.back();
      const glsl::IdgSubgrid& last = share.subgrids.back();
      const bool repeat = last.first_u == wanted.first_u && last.first_v == wanted.first_v;
      new_subgrid = !repeat || last.end_group - last.first_group == limits.groups_per_subgrid;
      new_share = share.groups.size() == limits.groups || share.runs + end - first > limits.runs ||
                  share.values + values > limits.values ||
                  (repeat && new_subgrid && !limits.repeats) ||
                  wanted.first_u + plan_.side - share.subgrids.front().first_u > max_rows;
    }
    Share& share =
        new_share ? layer.shares.emplace_back(Share{.first_run = first}) : layer.shares.back();
    if (new_share || new_subgrid) {
      share.subgrids.push_back(subgrid_at(place, static_cast<int>(share.groups.size())));
      const CellBox cells{{wanted.first_u, wanted.first_u + plan_.side},
                          {wanted.first_v, wanted.first_v + plan_.side}};
      layer.footprint = hull(layer.footprint, with_even_ends(cells));
    }
    ++share.subgrids.back().end_group;
    group.subgrid = static_cast<int>(share.subgrids.size() - 1);
    group.pattern += pattern_offset;
    group.first_run = static_cast<int>(share.runs);
    share.runs += end - first;
    group.end_run = static_cast<int>(share.runs);
    share.groups.push_back(group);
    for (std::size_t i = first; i < end; ++i)
      runs_[i].place = std::exchange(share.values, share.values + runs_[i].count);
  }
}

void Partition::lay_out(int layer, const Share& share, Batch& batch) const {
  batch.subgrids = share.subgrids;
  batch.groups = share.groups;
  batch.runs.resize(share.runs);
  batch.values.resize(share.values);
  const double layer_w = plan_.grid.planes.w(layer);
  const double to_centre = 0.5 * (plan_.side - 1);
  parallel_blocks(share.groups.size(), 32, [&](std::size_t first, std::size_t end) {
    for (auto index = static_cast<int>(first); index < static_cast<int>(end); ++index) {
      const glsl::IdgGroup& group = share.groups[index];
      const glsl::IdgSubgrid& subgrid = share.subgrids[group.subgrid];
      for (int i = group.first_run; i < group.end_run; ++i) {
        const Run& later = runs_[std::min(share.first_run + i + runs_ahead, runs_.size() - 1)];
        __builtin_prefetch(&samples_[later.chunk].uvw_m[later.row]);
        const Run& run = runs_[share.first_run + i];
        const SampleChunk& chunk = samples_[run.chunk];
        const Uvw rate = cells_per_hz(chunk.uvw_m[run.row], plan_.grid);
        const int count = run.count;
        const double hz = chunk.frequency_hz[run.channel];
        const double step =
            count == 1 ? 0 : (chunk.frequency_hz[run.channel + count - 1] - hz) / (count - 1);
        batch.runs[i] = {.u = static_cast<float>(rate.u * hz - subgrid.first_u - to_centre),
                         .v = static_cast<float>(rate.v * hz - subgrid.first_v - to_centre),
                         .w = static_cast<float>(rate.w * hz - layer_w),
                         .first_value = static_cast<int>(run.place),
                         .step_u = static_cast<float>(rate.u * step),
                         .step_v = static_cast<float>(rate.v * step),
                         .step_w = static_cast<float>(rate.w * step),
                         .count_and_group = count + index * glsl::idg_run_counts};
      }
    }
  });
}

}  // namespace uvsplat::idg
