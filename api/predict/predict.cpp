#include "api/predict/predict.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "api/gridder_choice.hpp"
#include "api/host_gridders.hpp"
#include "api/image_outputs.hpp"
#include "api/predict/model_images.hpp"
#include "api/predict/patch_samples.hpp"
#include "engine/core/error.hpp"
#include "engine/core/host_memory.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "engine/io/input_file.hpp"

namespace uvsplat {
namespace {

namespace fs = std::filesystem;

constexpr int images_while_predicting = 2;
constexpr double survey_block_bytes = 64e6;

bool is_measurement_set(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

void validate(const PredictOptions& options) {
  // Imaging has the same limits on what they share.
  ImagingOptions shared;
  shared.data.inputs = options.inputs;
  shared.gridder = options.gridder;
  shared.epsilon = options.epsilon;
  shared.threads = options.threads;
  validate(shared);
  std::vector ranges{options.selection.channels, options.selection.interval};
  for (const ModelFile& model : options.models)
    ranges.insert(ranges.end(), {model.channels, model.interval});
  for (const std::optional<IndexRange>& range : ranges) {
    if (range && (range->begin < 0 || range->empty()))
      throw UsageError(
          fmt::format("the range {} {} selects nothing; count from 0 and leave out the end, so 0 4 "
                      "is the first four",
                      range->begin, range->end));
  }
  require(lower_case(options.selection.field) != "all",
          "predict takes one --field; run it once for each field");
  if (options.models.empty())
    throw UsageError("no model was given; name one, like --model NAME-model.fits");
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

class PredictJob {
 public:
  PredictJob(const PredictOptions& options, const RunContext& context)
      : options_(options), context_(context), model_(list_model_planes(options.models)) {}

  PredictReport run() {
    plan_targets();
    check_targets();
    images_ = std::make_unique<ModelImages>(model_, targets_.front().located, options_, context_);
    choice_ = start_gridder(options_.gridder, options_.device, options_.epsilon);
    report_.gridder = choice_.gridder->name;
    report_.device = choice_.backend->device_name();
    report_.planes = model_.planes.size();
    cost_model_ = choice_.gridder->cost_model(*choice_.backend, options_.epsilon);
    for (const Target& target : targets_) {
      if (is_measurement_set(target.input->path()))
        columns_[&target] = open_model_column(*target.input, target.regions);
    }
    if (images_->has_points()) fit_grid();
    for (const Target& target : targets_) survey(target);
    image_ = choice_.backend->make_image(images_->geometry());
    context_.notice(fmt::format("Predicting ({}) on {}: {}", report_.gridder, report_.device,
                                describe(*choice_.gridder, largest_plan_)));
    const double bytes = block_bytes();
    mark_columns();
    for (const Target& target : targets_) predict(target, bytes);
    unmark_columns();
    return report_;
  }

 private:
  void plan_targets() {
    const StageTimer timer(context_, "read");
    const Selection& given = options_.selection;
    // The column says which stations' feeds were converted already.
    Selection selection{given.field, given.windows, given.channels, given.interval,
                        given.data_column};
    selection.products.clear();
    for (const fs::path& path : options_.inputs)
      inputs_.emplace_back(path, selection, context_).close();
    const ChannelFilter channels(inputs_, selection);
    for (Input& input : inputs_) {
      const KeptStokes kept = !is_measurement_set(input.path()) ? KeptStokes::none
                              : options_.wsclean_model          ? KeptStokes::as_wsclean
                                                                : KeptStokes::all_unless_i_is_new;
      Target target = plan_target(input, selection, channels, model_, kept, context_);
      input.close();
      if (!target.bands.empty()) targets_.push_back(std::move(target));
    }
    if (!targets_.empty()) return;
    reject_input(options_.inputs.front(),
                 "no row is in the selected field, windows, channels and time steps at once; "
                 "widen the selection (uvsplat info shows what there is)");
  }

  fs::path output_of(const Target& target) const {
    const fs::path& input = target.input->path();
    if (is_measurement_set(input)) return input;
    return options_.output.empty() ? fs::path(default_prefix(input) + "-model.uvfits")
                                   : options_.output;
  }

  void check_targets() {
    ImagingOptions read;
    read.data.inputs = options_.inputs;
    for (const FitsPlanes& file : model_.files) read.data.inputs.push_back(file.path);
    std::vector<fs::path> copies;
    for (const Target& target : targets_) {
      for (const TargetBand& band : target.bands) check_spectral_frame(model_, *band.setup);
      report_.outputs.push_back(output_of(target));
      if (!is_measurement_set(target.input->path())) copies.push_back(output_of(target));
    }
    check_outputs(copies, read);
    if (std::ranges::any_of(model_.files, &FitsPlanes::apparent)) {
      context_.warning(
          "the model shows the sky times a mean beam, and predict applies no beam or screen; for a "
          "mosaic, or with --aterms, its visibilities are not what the antennas saw");
    }
  }

  void fit_grid() {
    SampleExtent extent;
    for (const Target& target : targets_) extent += measure(target);
    images_->fit(extent);
  }

  std::unique_ptr<ModelWriter> open_writer(const Target& target) {
    rephasing_ = images_->rephasing_of(target.located);
    return columns_.contains(&target) ? columns_.at(&target)->open_writer()
                                      : open_model_copy(target.input->path(), output_of(target));
  }

  /// All are marked before any is written, or a fault could leave one new beside one old.
  void mark_columns() {
    const StageTimer timer(context_, "write");
    for (const auto& [target, column] : columns_) {
      context_.check_stop();
      column->mark(context_);
    }
  }

  void unmark_columns() {
    const StageTimer timer(context_, "write");
    for (const auto& [target, column] : columns_) column->unmark(context_);
    // Only now, since two inputs may refer to the rows of one set.
    for (const auto& [target, column] : columns_) {
      if (const std::string problem = column->describe_unfinished(); !problem.empty()) {
        context_.warning(fmt::format("{}: this run does not cover all of an earlier one, so {}",
                                     target->input->path().string(), problem));
      }
    }
  }

  ImagingPlan make_plan(const SampleExtent& extent) const {
    return plan_for(*choice_.gridder, images_->geometry(), extent, options_.epsilon, cost_model_);
  }

  SampleExtent measure(const Target& target) {
    const StageTimer timer(context_, "plan");
    SampleExtent extent;
    const double bytes = std::min(budget_bytes(), survey_block_bytes);
    for_each_block(target, *open_writer(target), bytes, [&](TargetBlock& block) {
      for (const Patch& patch : target.patches) {
        context_.check_stop();
        extent += measure_extent(
            PatchSamples(target, patch, block, images_->geometry(), rephasing_).samples());
      }
    });
    target.input->close();
    if (extent.count == 0) {
      reject_input(target.input->path(),
                   "no selected sample has both finite baselines and a model; check the selection");
    }
    return extent;
  }

  /// Plans for all the samples, so that whatever can be refused is refused before any writing.
  void survey(const Target& target) {
    const ImagingPlan plan = make_plan(measure(target));
    if (!options_.force) refuse_if_absurdly_slow(*choice_.gridder, plan);
    if (fixed_bytes(plan) > fixed_bytes_) {
      fixed_bytes_ = fixed_bytes(plan);
      largest_plan_ = plan;
    }
  }

  /// What the grids and the images take, however few the samples.
  double fixed_bytes(ImagingPlan plan) const {
    plan.extent.count = 1;
    const std::string need =
        memory_shortfall(plan, cost_model_, *choice_.backend, images_while_predicting);
    if (need.empty()) return predicted_bytes(plan, cost_model_, images_while_predicting);
    throw ResourceError(
        fmt::format("a model of {} x {} pixels needs {}; cut it down, or use "
                    "--gridder cpu",
                    plan.geometry.width, plan.geometry.height, need));
  }

  double budget_bytes() const {
    const double wanted = options_.memory_bytes > 0 ? options_.memory_bytes
                                                    : static_cast<double>(host_memory_bytes()) / 4;
    return std::min(wanted, choice_.backend->memory_bytes());
  }

  double block_bytes() const {
    // Each block repeats every transform, so the samples always get a fair part.
    const double budget = budget_bytes();
    const double bytes = std::max(budget - fixed_bytes_, budget / 4);
    if (fixed_bytes_ > budget * 3 / 4 && options_.memory_bytes > 0) {
      context_.warning(fmt::format("the model's grids alone take {}, so this run may need {}",
                                   format_bytes(fixed_bytes_), format_bytes(fixed_bytes_ + bytes)));
    }
    return bytes;
  }

  void predict(const Target& target, double bytes) {
    std::unique_ptr<ModelWriter> writer = open_writer(target);
    context_.check_stop();
    writer->begin(context_);
    std::uint64_t rows_done = 0;
    for_each_block(target, *writer, bytes, [&](TargetBlock& block) {
      for (ModelCells& cells : block.cells) {
        cells.value.assign(cells.rows.size() * cells.wanted.size(), Complex());
        report_.samples += cells.rows.size() * cells.channels.size();
      }
      double done = static_cast<double>(rows_done);
      for (const Patch& patch : target.patches) {
        context_.progress("Predicting", done / static_cast<double>(target.rows));
        predict_patch(target, patch, block);
        done += static_cast<double>(block.rows) / static_cast<double>(target.patches.size());
      }
      const StageTimer timer(context_, "write");
      writer->write(block.cells);
      rows_done += block.rows;
    });
    const StageTimer timer(context_, "write");
    writer->finish(context_);
    writer.reset();
    target.input->close();
  }

  void predict_patch(const Target& target, const Patch& patch, TargetBlock& block) {
    std::vector<const ModelPlane*> planes = patch.planes;
    std::erase_if(planes, [&](const ModelPlane* plane) { return images_->is_empty(*plane); });
    if (planes.empty()) return;
    const StageTimer timer(context_, "predict");
    PatchSamples samples(target, patch, block, images_->geometry(), rephasing_);
    if (samples.samples().empty()) return;
    if (images_->is_summed()) {
      for (const ModelPlane* plane : planes)
        samples.add(*plane, images_->sum(*plane, samples.samples()));
      return;
    }
    // The operator's own progress would start again for every plane.
    Observer silent;
    const RunContext quiet = context_.observed_by(silent);
    const ImagingPlan plan = make_plan(measure_extent(samples.samples()));
    const auto measurement =
        choice_.gridder->make_operator(*choice_.backend, plan, samples.samples(), quiet);
    for (const ModelPlane* plane : planes) {
      choice_.backend->upload(images_->read(*plane), *image_);
      measurement->forward(*image_, quiet);
      samples.add(*plane, measurement->prediction());
    }
  }

  const PredictOptions& options_;
  const RunContext& context_;
  ModelPlanes model_;
  std::unique_ptr<ModelImages> images_;
  std::vector<Input> inputs_;
  std::vector<Target> targets_;
  std::map<const Target*, std::unique_ptr<ModelColumn>> columns_;  ///< Of the Measurement Sets.
  std::optional<Rephasing> rephasing_;                             ///< Of the target that is open.
  GridderChoice choice_;
  CostModel cost_model_;
  ImagingPlan largest_plan_;
  double fixed_bytes_ = 0;
  std::unique_ptr<Image> image_;
  PredictReport report_;
};

}  // namespace

PredictReport run_predict(const PredictOptions& options, const RunContext& context) {
  validate(options);
  const ThreadLimit threads(options.threads);
  return PredictJob(options, context).run();
}

void check_model_writable(const std::vector<fs::path>& inputs) {
  for (const fs::path& path : inputs) {
    open_dataset(path);  // Names whatever is not a data set at all.
    if (!is_measurement_set(path)) {
      reject_input(path,
                   "is UVFITS, which has no MODEL_DATA to update; image it first, and then write "
                   "the model's visibilities with uvsplat predict");
    }
    check_model_column(path);
  }
}

}  // namespace uvsplat
