#include "jobs/predict/target.hpp"

#include <algorithm>
#include <set>
#include <span>
#include <tuple>

#include <fmt/format.h>

#include "engine/formats/datasets/field_centres.hpp"
#include "engine/formats/datasets/field_choice.hpp"
#include "engine/formats/input_file.hpp"

namespace uvsplat {
namespace {

/// Of the target's last field.
void add_band(Target& target, const ReadBand& band, IndexRange steps, const ModelPlanes& model,
              KeptStokes kept) {
  const Setup& setup = target.input->setups().at(band.setup);
  const CellRecipe recipe = plan_cells(target.input->path(), setup.correlations, model, kept);
  const int bits = recipe.correlations;
  if (bits == 0) return;
  const int field = target.fields.back().plan.field;
  ModelCells layout{.channels = band.request.channels,
                    .correlations = band.request.cell_correlations,
                    .kept = recipe.kept};
  layout.wanted.resize(setup.correlations.size() * layout.channels.size());
  for (const IndexRange run : band.runs) {
    for (int i = run.begin * layout.correlations; i < run.end * layout.correlations; ++i)
      layout.wanted[i] = (bits >> std::min(i % layout.correlations, 31)) & 1;
    const int start = layout.channels.begin;
    target.regions.push_back({field,
                              band.setup,
                              {start + run.begin, start + run.end},
                              steps,
                              bits,
                              recipe.replaced_stokes,
                              recipe.kept_stokes});
  }
  target.band_of[{field, band.setup}] = target.bands.size();
  target.bands.push_back({&setup, std::move(layout), target.fields.size() - 1,
                          PlaneTuning(model, target.fields.back(), band)});
  target.rows += band.rows.rows;
}

void check_products(const Input& input, const ReadPlan& plan, const ModelPlanes& model) {
  std::set<std::string> held;
  for (const ReadBand& band : plan.bands) {
    const std::vector<std::string>& names = input.setups().at(band.setup).correlations;
    held.insert(names.begin(), names.end());
  }
  for (const ModelPlane& plane : model.planes) {
    const Product product = plane.plane.product;
    if (std::ranges::any_of(held, [&](auto& name) { return plane.share_in(name) != Complex(); }))
      continue;
    reject_input(model.files[plane.file].path,
                 fmt::format("is a model of {0}, but {1} has only {2}, which cannot hold it; leave "
                             "{0} out of the model",
                             name_of(product), input.path().string(), fmt::join(held, " ")));
  }
}

/// A selected channel of a target.
struct NumberedChannel {
  int number = 0;
  std::size_t band = 0;
  int index = 0;  ///< In the band's setup.
};

std::vector<NumberedChannel> number_channels(const Target& target, const ChannelFilter& filter) {
  std::vector<NumberedChannel> numbered;
  for (std::size_t band = 0; band < target.bands.size(); ++band) {
    const auto& [setup, layout, field, tuning] = target.bands[band];
    for (int i = layout.channels.begin; i < layout.channels.end; ++i) {
      if (filter.keeps(setup->channels[i]))
        numbered.push_back({filter.number_of(setup->channels[i]), band, i});
    }
  }
  std::ranges::sort(numbered, {}, &NumberedChannel::number);
  return numbered;
}

void add_patches(Target& target, const ModelPlanes& model, const ChannelFilter& filter) {
  const std::vector<NumberedChannel> numbered = number_channels(target, filter);
  const auto find = [&](int number) {
    return std::ranges::lower_bound(numbered, number, {}, &NumberedChannel::number);
  };
  using BandChannels = std::vector<std::vector<int>>;
  std::map<std::tuple<int, int, BandChannels>, std::size_t> places;
  for (const ModelPlane& plane : model.planes) {
    BandChannels served(target.bands.size());
    for (const auto& [number, band, index] :
         std::span(find(plane.channels.begin), find(plane.channels.end))) {
      const TargetBand& own = target.bands[band];
      if (own.tuning.serves(plane, own.setup->channels[index])) served[band].push_back(index);
    }
    if (std::ranges::all_of(served, &std::vector<int>::empty)) continue;
    for (std::vector<int>& channels : served) std::ranges::sort(channels);
    const auto [place, is_new] =
        places.try_emplace({plane.steps.begin, plane.steps.end, served}, target.patches.size());
    if (is_new) target.patches.push_back({.steps = plane.steps, .channels = std::move(served)});
    target.patches[place->second].planes.push_back(&plane);
  }
}

TargetBlock empty_block(const Target& target) {
  TargetBlock block;
  for (const TargetBand& band : target.bands) block.cells.push_back(band.layout);
  block.labels.resize(target.bands.size());
  return block;
}

class BaselineReader final : public ModelWriter {
 public:
  explicit BaselineReader(Input& input) : input_(input) {}

  /// The rows are of one setup.
  std::vector<Uvw> read_baselines_m(std::span<const std::uint64_t> rows) override {
    RowBlock first;
    input_.dataset().read_rows(rows.front(), 1, first);
    CellRequest request(input_.setups().at(first.setup.front()));
    request.channels = {0, 1};
    VisBlock cells;
    input_.dataset().read_cells(rows, request, cells);
    return std::move(cells.uvw_m);
  }
  void begin(const RunContext& /*context*/) override {}
  void write(std::span<const ModelCells> /*block*/) override {}
  void finish(const RunContext& /*context*/) override {}

 private:
  Input& input_;
};

}  // namespace

std::unique_ptr<ModelWriter> baselines_of(Input& input) {
  return std::make_unique<BaselineReader>(input);
}

std::uint64_t corrupt_cells(const Target& target, const GainLookup& gains, TargetBlock& block) {
  std::uint64_t without_gain = 0;
  for (std::size_t band = 0; band < block.cells.size(); ++band) {
    ModelCells& cells = block.cells[band];
    const Setup& setup = *target.bands[band].setup;
    VisBlock some{.channels = {&setup.channels[cells.channels.begin],
                               setup.channels.data() + cells.channels.end},
                  .correlations = setup.correlations};
    const std::size_t together = rows_per_block / cells.channels.size() + 1;
    for (std::size_t first = 0; first < cells.rows.size(); first += together) {
      some.resize(std::min(together, cells.rows.size() - first), some.channels.size());
      for (std::size_t i = 0; i < some.rows(); ++i) {
        const RowLabel& label = block.labels[band][first + i];
        std::tie(some.time_s[i], some.antenna1[i], some.antenna2[i]) =
            std::tie(label.time_s, label.antenna1, label.antenna2);
      }
      Complex* const values = &cells.value[first * cells.wanted.size()];
      std::copy_n(values, some.value.size(), some.value.begin());
      std::ranges::fill(some.weight, 1.0F);
      std::ranges::fill(some.flag, 0);
      gains.corrupt(some);
      for (std::size_t i = 0; i < some.value.size(); ++i)
        values[i] = some.flag[i] == 0 ? some.value[i] : 0;
      without_gain += std::ranges::count(some.flag, flag_without_gain);
    }
  }
  return without_gain;
}

Target plan_target(const std::shared_ptr<Input>& input, std::size_t number,
                   const ChannelFilter& channels, const ModelPlanes& model, KeptStokes kept,
                   const RunContext& context) {
  const Selection& selection = channels.selection();
  const IndexRange all_steps{0, static_cast<int>(input->time_steps())};
  const IndexRange steps = overlap(all_steps, selection.interval.value_or(all_steps));
  Target target{.input = input.get()};
  for (const ReadPlan& plan : plan_fields(*input, channels, context)) {
    if (plan.bands.empty()) continue;
    Field located = located_field(*input, plan.field);
    target.fields.push_back({number, input, plan, std::move(located)});
    check_products(*input, plan, model);
    for (const ReadBand& band : plan.bands) add_band(target, band, steps, model, kept);
  }
  add_patches(target, model, channels);
  for (Patch& patch : target.patches) {
    if (patch.steps != every_index) patch.times = TimeFilter(input->step_times_s(), patch.steps);
  }
  return target;
}

double bytes_per_row(const TargetBand& band) {
  // A sample, the operator's sorted copy, and the prediction; a wrapped one has a row of its own.
  constexpr double sample_bytes = 96;
  constexpr double row_bytes = 96;
  return row_bytes + band.layout.channels.size() *
                         (sample_bytes + band.layout.correlations * double{sizeof(Complex)});
}

void for_each_block(const Target& target, ModelWriter& writer, double max_bytes,
                    const std::function<void(TargetBlock&)>& visit) {
  TargetBlock block = empty_block(target);
  double bytes = 0;
  const auto hand_over = [&] {
    for (const ModelCells& cells : block.cells) {
      block.uvw_m.push_back(cells.rows.empty() ? std::vector<Uvw>()
                                               : writer.read_baselines_m(cells.rows));
    }
    visit(block);
    block = empty_block(target);
    bytes = 0;
  };
  Dataset& dataset = target.input->dataset();
  RowBlock labels;
  for (std::uint64_t first = 0; first < dataset.rows(); first += labels.size()) {
    dataset.read_rows(first, std::min(rows_per_block, dataset.rows() - first), labels);
    for (std::size_t i = 0; i < labels.size(); ++i) {
      const auto band = target.band_of.find({labels.field[i], labels.setup[i]});
      if (band == target.band_of.end() || !target.input->times().keeps(labels.time_s[i])) continue;
      block.cells[band->second].rows.push_back(first + i);
      block.labels[band->second].push_back(
          {labels.time_s[i], labels.antenna1[i], labels.antenna2[i], labels.flagged[i] != 0});
      ++block.rows;
      bytes += bytes_per_row(target.bands[band->second]);
      if (bytes >= max_bytes) hand_over();
    }
  }
  if (block.rows > 0) hand_over();
}

}  // namespace uvsplat
