#include "bindings/python/visibilities.hpp"

#include <algorithm>

#include "engine/core/host_memory.hpp"
#include "engine/formats/datasets/field_choice.hpp"
#include "engine/formats/datasets/open_source.hpp"
#include "jobs/info/info.hpp"
#include "jobs/predict/target.hpp"

namespace uvsplat {
namespace {

class Gatherer {
 public:
  void add(const Part& part, const VisBlock& block) {
    bytes_ += static_cast<double>(block.value.size()) * (sizeof(Complex) + sizeof(float) + 1);
    if (2 * bytes_ > static_cast<double>(host_memory_bytes())) reject_size(part);
    auto own = std::ranges::find_if(gathered_, [&](const FieldVisibilities& other) {
      return other.rows.input == part.number && other.field == part.plan.field &&
             other.rows.channels == block.channels && other.rows.correlations == block.correlations;
    });
    if (own == gathered_.end()) {
      own = gathered_.insert(
          own,
          {part.plan.field,
           *part.field.direction,
           {.input = part.number, .channels = block.channels, .correlations = block.correlations}});
    }
    const auto append = [&](auto... members) {
      ((own->rows.*members)
           .insert((own->rows.*members).end(), (block.*members).begin(), (block.*members).end()),
       ...);
    };
    append(&VisBlock::source_row, &VisBlock::uvw_m, &VisBlock::time_s, &VisBlock::antenna1,
           &VisBlock::antenna2, &VisBlock::value, &VisBlock::weight, &VisBlock::flag);
  }

  std::vector<FieldVisibilities> finish() {
    std::ranges::sort(gathered_, {}, [](const FieldVisibilities& one) {
      return std::tuple(one.rows.input, one.field, one.rows.source_row.front());
    });
    return std::move(gathered_);
  }

 private:
  [[noreturn]] static void reject_size(const Part& part) {
    throw ResourceError(part.input->path().string() +
                        ": its visibilities do not fit the memory; select fewer with interval, "
                        "spws or channel_range");
  }

  std::vector<FieldVisibilities> gathered_;
  double bytes_ = 0;
};

/// With the rows and the channels that reading would give.
VisBlock as_block(const TargetBand& band, const ModelCells& cells, std::span<const RowLabel> labels,
                  std::span<const Uvw> uvw_m) {
  VisBlock block{.correlations = band.setup->correlations};
  const std::size_t hands = block.correlations.size();
  std::vector<std::size_t> starts;
  for (int channel = 0; channel < cells.channels.size(); ++channel) {
    if (std::ranges::count(std::span(cells.wanted).subspan(channel * hands, hands), 0) ==
        std::ssize(block.correlations))
      continue;
    block.channels.push_back(band.setup->channels[cells.channels.begin + channel]);
    starts.push_back(channel * hands);
  }
  for (std::size_t row = 0; row < cells.rows.size(); ++row) {
    const auto [time_s, antenna1, antenna2, flagged] = labels[row];
    if (flagged || antenna1 == antenna2) continue;
    block.source_row.push_back(cells.rows[row]);
    block.uvw_m.push_back(uvw_m[row]);
    block.time_s.push_back(time_s);
    block.antenna1.push_back(antenna1);
    block.antenna2.push_back(antenna2);
    for (const std::size_t start : starts) {
      const Complex* values = &cells.value[row * cells.wanted.size() + start];
      block.value.insert(block.value.end(), values, values + hands);
    }
  }
  block.weight.assign(block.value.size(), 1);
  block.flag.assign(block.value.size(), 0);
  return block;
}

}  // namespace

std::vector<FieldVisibilities> read_visibilities(DataOptions options, const RunContext& context) {
  validate(options);
  Selection& selection = options.selection;
  selection.mosaic = names_several_fields(selection.field);
  selection.products = {first_product(describe_dataset(options.inputs.front()), selection)};
  const auto source = open_source(options.inputs, selection, context);
  Gatherer all;
  while (const std::optional<VisBlock> block = source->next_block()) {
    context.progress("Reading", source->fraction_read());
    all.add(source->parts()[block->pointing], *block);
  }
  return all.finish();
}

std::vector<FieldVisibilities> predict_visibilities(PredictOptions options,
                                                    const RunContext& context) {
  Gatherer all;
  options.take = [&](const Target& target, const TargetBlock& block) {
    for (std::size_t i = 0; i < block.cells.size(); ++i) {
      const TargetBand& band = target.bands[i];
      const VisBlock rows = as_block(band, block.cells[i], block.labels[i], block.uvw_m[i]);
      if (!rows.value.empty()) all.add(target.fields[band.field], rows);
    }
  };
  options.take_back = [&] { all = {}; };
  run_predict(options, context);
  return all.finish();
}

}  // namespace uvsplat
