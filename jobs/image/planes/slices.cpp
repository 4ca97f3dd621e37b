#include "jobs/image/planes/slices.hpp"

#include <functional>
#include <numeric>

#include "engine/core/parallel.hpp"
#include "jobs/image/planes/weight_tally.hpp"

namespace uvsplat {
namespace {

/// Weights that differ by this share in all make PSFs that differ by no more.
constexpr double negligible_weight = 1e-3;

struct ChannelWeight {
  double hz;
  double weight;
};

void add_weights(const SampleSet& samples, std::map<double, double>& weight_at_hz) {
  std::vector<std::vector<double>> sums(samples.size());
  parallel_for(samples.size(), [&](std::size_t c) {
    const SampleChunk& chunk = samples[c];
    sums[c].resize(chunk.channels());
    for (std::size_t first = 0; first < chunk.size(); first += chunk.channels()) {
      for (std::size_t i = 0; i < chunk.channels(); ++i) sums[c][i] += chunk.weight[first + i];
    }
  });
  for (std::size_t c = 0; c < samples.size(); ++c) {
    for (std::size_t i = 0; i < sums[c].size(); ++i) {
      if (sums[c][i] > 0) weight_at_hz[samples[c].frequency_hz[i]] += sums[c][i];
    }
  }
}

/// Σ |a − ratio · b|
double weight_difference(const SampleSet& a, const SampleSet& b, double ratio) {
  std::vector<double> sums(a.size());
  parallel_for(a.size(), [&](std::size_t c) {
    double sum = 0;
    for (std::size_t i = 0; i < a[c].size(); ++i)
      sum += std::abs(a[c].weight[i] - ratio * b[c].weight[i]);
    sums[c] = sum;
  });
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

void find_shared_psfs(Slice& slice, const RunContext& context, Team& team) {
  std::vector<ProductSummary>& all = slice.summaries;
  const auto lead = static_cast<std::size_t>(
      std::ranges::find_if(all, [](const auto& own) { return own.weight > 0; }) - all.begin());
  if (lead + 1 >= all.size()) return;
  std::vector<double> differences(all.size());
  slice.for_each_part(
      [&](const std::vector<SampleSet>& products) {
        for (std::size_t i = lead + 1; i < all.size(); ++i) {
          if (all[i].weight == 0) continue;
          differences[i] +=
              weight_difference(products[lead], products[i], all[lead].weight / all[i].weight);
        }
      },
      context);
  team.sum(differences);
  for (std::size_t i = lead + 1; i < all.size(); ++i)
    all[i].shares_psf = differences[i] < negligible_weight * all[lead].weight;
}

void stream(SampleCache& cache, double part_bytes, const SetVisitor& visit,
            const RunContext& context, bool keeps) {
  std::vector<SampleSet> loaded;
  for (const SampleCache::Part part : cache.parts(part_bytes)) {
    context.check_stop();
    {
      const StageTimer timer(context, "scratch");
      cache.load(part, loaded);
    }
    visit(loaded);
    if (keeps) cache.store(part, loaded);
  }
}

/// Visits some chunks at a time, so that a stop is heeded even where billions are in memory.
void visit_in_runs(std::span<SampleSet> products, const SetVisitor& visit,
                   const RunContext& context) {
  constexpr std::size_t run_samples = std::size_t{1} << 25;
  std::vector<SampleSet> run(products.size());
  for (std::size_t first = 0, end = 0; first < products.front().size(); first = end) {
    context.check_stop();
    for (std::size_t samples = 0; end < products.front().size() && samples < run_samples; ++end)
      samples += products.front()[end].size() * products.size();
    const auto exchange = [&] {
      for (std::size_t i = 0; i < run.size(); ++i) {
        run[i].resize(end - first);
        std::ranges::swap_ranges(run[i], std::span(products[i]).subspan(first));
      }
    };
    exchange();
    visit(run);
    exchange();
  }
}

}  // namespace

void Slice::for_each_part(const std::function<void(const std::vector<SampleSet>&)>& visit,
                          const RunContext& context) const {
  context.check_stop();
  cache ? stream(*cache, part_bytes, visit, context, false) : visit(products);
}

void Slice::work_on_parts(const SetVisitor& visit, const RunContext& context, bool keeps) {
  context.check_stop();
  cache ? stream(*cache, part_bytes, visit, context, keeps) : visit(products);
}

double Slice::bytes() const {
  double sum = cache ? cache->bytes() : 0;
  for (const SampleSet& samples : products) {
    for (const SampleChunk& chunk : samples) sum += static_cast<double>(chunk.bytes());
  }
  return sum;
}

bool Slice::has_weight() const {
  return std::ranges::any_of(summaries, [](const ProductSummary& own) { return own.weight > 0; });
}

void Slice::move_to_cache(std::shared_ptr<ScratchFile> file, double bytes_at_a_time) {
  part_bytes = bytes_at_a_time;
  if (cache) return;
  cache = std::make_shared<SampleCache>(std::move(file), products.size());
  cache->append(products);
  std::ranges::fill(products, SampleSet());
}

void Slice::move_to_memory() {
  if (!cache) return;
  for (const SampleCache::Part whole : cache->parts(cache->bytes())) cache->load(whole, products);
  cache.reset();
}

SliceCollector::SliceCollector(const PlaneLayout& layout, IndexRange wanted,
                               const Selection& selection)
    : layout_(layout), wanted_(wanted) {
  for (int slice = wanted.begin; slice < wanted.end; ++slice) {
    slices_.push_back({layout.interval_of(slice), layout.channel_of(slice),
                       std::vector<SampleSet>(selection.sets()), selection.hand_difference});
  }
}

void SliceCollector::use_cache(const std::shared_ptr<ScratchFile>& file, double part_bytes) {
  for (Slice& slice : slices_) slice.move_to_cache(file, part_bytes);
}

void SliceCollector::add(ProductChunks chunks) {
  for (PlaneLayout::Piece& piece : layout_.split(std::move(chunks), wanted_)) {
    Slice& slice = slices_[piece.slice - wanted_.begin];
    for (std::size_t product = 0; product < piece.chunks.size(); ++product)
      slice.products[product].push_back(std::move(piece.chunks[product]));
    if (!slice.cache) continue;
    slice.cache->append(slice.products);
    for (SampleSet& samples : slice.products) samples.clear();
  }
}

void weight_slices(const Weighting& weighting, const ImageGeometry& geometry,
                   const PlaneOptions& options, std::span<Slice> slices, const RunContext& context,
                   Team& team) {
  const std::size_t together = options.shares_density() ? options.channels_out : 1;
  std::vector<WeightTally> tallies(slices.size());
  for (std::size_t first = 0; first < slices.size(); first += together) {
    const auto walk = [&](const SetVisitor& visit, bool changes) {
      for (Slice& slice : slices.subspan(first, together)) {
        const std::size_t sets = slice.imaged_sets();
        const SetVisitor watched =
            changes && weighting.cell_rules
                ? std::bind_front(&WeightTally::watch, &tallies[&slice - slices.data()], visit)
                : visit;
        slice.work_on_parts(
            [&](auto& all) { visit_in_runs(std::span(all).first(sets), watched, context); },
            context, changes);
      }
    };
    apply_weighting(weighting, geometry, walk, team);
  }
  for (Slice& slice : slices) {
    summarise(slice, context, team);
    for (const ProductSummary& summary : slice.summaries)
      slice.gridded.push_back(gridded_band(summary.weight_at_hz));
    if (weighting.cell_rules) tallies[&slice - slices.data()].add_to(slice, context, team);
  }
}

GriddedBand gridded_band(const SampleSet& samples) {
  std::map<double, double> weight_at_hz;
  add_weights(samples, weight_at_hz);
  return gridded_band(weight_at_hz);
}

void summarise(Slice& slice, const RunContext& context, Team& team) {
  std::vector<ProductSummary> own(slice.imaged_sets());
  slice.for_each_part(
      [&](const std::vector<SampleSet>& products) {
        for (std::size_t i = 0; i < own.size(); ++i) {
          add_weights(products[i], own[i].weight_at_hz);
          own[i].extent += measure_extent(products[i]);
        }
      },
      context);
  slice.summaries.clear();
  for (const ProductSummary& part : own) {
    ProductSummary& whole = slice.summaries.emplace_back();
    std::vector<ChannelWeight> channels;
    channels.reserve(part.weight_at_hz.size());
    for (const auto& [hz, weight] : part.weight_at_hz) channels.push_back({hz, weight});
    for (const auto& [hz, weight] : gather_all(team, channels)) {
      whole.weight_at_hz[hz] += weight;
      whole.weight += weight;
    }
    whole.extent = add_up(team, part.extent);
  }
  find_shared_psfs(slice, context, team);
}

}  // namespace uvsplat
