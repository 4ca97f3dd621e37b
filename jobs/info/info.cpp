#include "jobs/info/info.hpp"

#include <algorithm>

#include "engine/formats/datasets/dataset.hpp"
#include "engine/formats/datasets/open_source.hpp"

namespace uvsplat {
namespace {

/// Fills in what the user left open, so that there are samples to describe.
void complete(Selection& selection, const DatasetSummary& set) {
  selection.ignore_calibration_tables = true;
  if (selection.field.empty() && set.fields.size() > 1) {
    const auto rank = [](const FieldSummary& field) {
      return std::pair(field.direction.has_value(), field.rows);
    };
    selection.field = std::to_string(std::ranges::max(set.fields, {}, rank).number);
  }
  selection.products = {first_product(set, selection)};
}

}  // namespace

Product first_product(const DatasetSummary& set, const Selection& selection) {
  std::optional<Product> first;
  for (const WindowSummary& window : set.windows) {
    if (!selection.windows.empty() && std::ranges::count(selection.windows, window.number) == 0)
      continue;
    const std::optional<Product> own = first_product_of(window.correlations);
    if (own && (!first || *own < *first)) first = own;
  }
  return first.value_or(Product::i);
}

SampleSurvey survey_samples(const DataOptions& options, const DatasetSummary& set,
                            const RunContext& context) {
  DataOptions own = options;
  complete(own.selection, set);
  try {
    const auto source = open_source(own.inputs, own.selection, context);
    const LoadedData data = load_data(*source, own, context);
    return {
        {}, own.selection, data.counts, data.extent, choose_geometry({}, data, {}, source.get())};
  } catch (const NoSamples& error) {
    return {error.what()};
  } catch (const DamagedInput&) {
    throw;
  } catch (const InputError& error) {
    // What cannot be imaged can still be described, unless the user asked for what is not there.
    const Selection nothing{.ignore_calibration_tables =
                                options.selection.ignore_calibration_tables};
    if (options.selection != nothing || !options.exclusions.empty()) throw;
    return {error.what()};
  }
}

}  // namespace uvsplat
