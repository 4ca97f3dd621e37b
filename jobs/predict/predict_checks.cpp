#include "jobs/predict/predict_checks.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/formats/datasets/input.hpp"
#include "engine/formats/input_file.hpp"
#include "jobs/predict/target.hpp"

namespace uvsplat {
namespace {

void check_range(const std::optional<IndexRange>& range) {
  if (!range || (range->begin >= 0 && !range->empty())) return;
  throw UsageError(
      fmt::format("the range {} {} selects nothing; count from 0 and leave out the end, so 0 4 is "
                  "the first four",
                  range->begin, range->end));
}

void check_column_name(const Selection& selection) {
  const std::string name = upper_case(selection.model_column);
  const bool is_read = name != "MODEL_DATA" && name == upper_case(selection.data_column);
  require(name != "DATA" && name != "CORRECTED_DATA" && !is_read,
          fmt::format("--model-column {} would replace the data; name another column", name));
}

}  // namespace

ImagingOptions as_imaging(const PredictOptions& options) {
  ImagingOptions shared;
  shared.data.inputs = options.inputs;
  shared.data.selection.gains = options.selection.gains;
  shared.gridder = options.gridder;
  shared.epsilon = options.epsilon;
  shared.threads = options.threads;
  return shared;
}

void validate(const std::vector<ModelFile>& models) {
  require(!models.empty(), "no model was given; name one, like --model NAME-model.fits");
  for (const ModelFile& model : models) {
    check_range(model.channels);
    check_range(model.interval);
  }
}

void validate(const PredictOptions& options) {
  validate(as_imaging(options));
  check_range(options.selection.channels);
  check_range(options.selection.interval);
  validate(options.models);
  if (!options.take) check_column_name(options.selection);
  if (!(options.memory_bytes >= 0)) throw UsageError("--memory must be positive, such as 2GB");
  if (options.output.empty()) return;
  if (std::ranges::any_of(options.inputs, is_measurement_set)) {
    throw UsageError(
        "--output is for UVFITS, and a Measurement Set gets its own MODEL_DATA; leave --output "
        "out, and copy the set first if it must stay as it is");
  }
  if (options.inputs.size() > 1) {
    throw UsageError(
        "--output names one file, but there are several inputs; leave it out, and each gets "
        "PREFIX-model.uvfits");
  }
}

void check_model_writable(const std::vector<std::filesystem::path>& inputs,
                          const Selection& selection) {
  check_column_name(selection);
  for (const std::filesystem::path& path : inputs) {
    const std::string format = open_dataset(path)->format();
    if (!is_measurement_set(path)) {
      reject_input(
          path,
          fmt::format("is {}, which has no MODEL_DATA to update; image it first, and then write "
                      "the model's visibilities with uvsplat predict",
                      format));
    }
    check_model_column(path, selection.model_column);
  }
}

}  // namespace uvsplat
