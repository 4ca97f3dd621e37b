#include "jobs/predict/predict.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/host_memory.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/datasets/field_centres.hpp"
#include "engine/formats/datasets/input_gains.hpp"
#include "engine/formats/datasets/numbering.hpp"
#include "engine/formats/gains/h5parm.hpp"
#include "engine/formats/input_file.hpp"
#include "engine/sky/facets/facets.hpp"
#include "jobs/image/image_outputs.hpp"
#include "jobs/image/memory_plan.hpp"
#include "jobs/predict/component_predictor.hpp"
#include "jobs/predict/patch_predictor.hpp"
#include "jobs/predict/predict_checks.hpp"
#include "jobs/predict/predict_memory.hpp"

namespace uvsplat {
namespace {

namespace fs = std::filesystem;

constexpr int images_while_predicting = 2;
constexpr double survey_block_bytes = 64e6;

class PredictJob {
 public:
  PredictJob(const PredictOptions& options, const MemoryBudget& budget, const RunContext& context)
      : options_(options),
        budget_(budget),
        memory_(budget, options.memory_bytes > 0),
        context_(context),
        components_(ComponentPredictor::read(options.models, context)),
        model_(components_ ? components_->planes() : list_model_planes(options.models)),
        apparent_(model_, options, context),
        shared_(as_imaging(options)) {
    const EffectOptions& effects = apparent_.effects();
    shared_.primary_beam = effects.primary_beam;
    shared_.aterms = effects.aterms;
    shared_.beam_limit = effects.beam_limit;
    shared_.facets = effects.facets;
    shared_.method = options.method;
    validate(shared_);
  }

  PredictReport run() {
    plan_targets();
    check_targets();
    if (components_) return sum_components();
    memory_.check_room_for(model_);
    images_ = std::make_unique<ModelImages>(
        model_, apparent_, targets_.front().fields.front().field, options_, context_);
    for (Target& target : targets_) {
      for (Part& part : target.fields) part.rephasing = images_->rephasing_of(part.field);
    }
    read_effects();
    choice_ = start_gridder(options_.gridder, options_.device, options_.epsilon);
    open_columns();
    // Spreading a point onto a grid could carry it over a facet's edge.
    if (images_->has_points() && !shared_.facets.any()) fit_grid();
    if (effects_ && !images_->has_points()) effects_->lay_out(images_->geometry(), context_);
    std::vector<SampleExtent> extents(targets_.size());
    const FacetGains* gains = shared_.facets.any() ? effects_->facets()->gains() : nullptr;
    GainCoverage coverage;
    std::ranges::transform(targets_, extents.begin(), [&](const Target& target) {
      return measure(target, [&](const SampleSet& samples) {
        if (gains) coverage.add(*gains, samples);
      });
    });
    coverage.report(context_);
    choose_gridder(extents);
    for (const SampleExtent& extent : extents) survey(extent);
    predictor_ = std::make_unique<PatchPredictor>(*images_, effects_ ? &*effects_ : nullptr,
                                                  choice_, targets_, options_);
    // The other methods keep tables, and further copies of the samples.
    const double bytes = memory_.block_bytes(fixed_bytes_, *choice_.backend, images_->geometry()) /
                         (predictor_->only_stacks() ? 1 : 2);
    if (options_.memory_bytes > 0) predictor_->prefer_methods_within(fixed_bytes_ + bytes);
    const std::string plan = predictor_->only_stacks() ? largest_plan_ : rehearse(bytes);
    context_.notice(
        fmt::format("Predicting ({}) on {}: {}", report_.gridder, report_.device, plan));
    return predict_all(bytes);
  }

 private:
  PredictReport sum_components() {
    require(
        !apparent_.effects().any(),
        "beams, screens and facets need a model image; leave them out, or give the model as FITS");
    components_->place(targets_);
    if (!options_.force) components_->refuse_if_absurdly_slow(targets_);
    open_columns();
    std::tie(report_.gridder, report_.device) = std::pair("a direct sum", "the CPU");
    context_.notice("Summing " + counted(components_->components(), "component"));
    return predict_all(std::min(options_.memory_bytes > 0 ? budget_.spare_bytes() / 2 : INFINITY,
                                survey_block_bytes));
  }

  void open_columns() {
    report_.planes = model_.planes.size();
    for (const Target& target : targets_) {
      if (is_measurement_set(target.input->path()) && !options_.take)
        columns_[&target] = open_model_column(*target.input, target.regions);
    }
  }

  PredictReport predict_all(double bytes) {
    mark_columns();
    for (const Target& target : targets_) predict(target, bytes);
    unmark_columns();
    if (without_gain_ > 0)
      context_.warning(fmt::format("{} values have no gain solution, and are zero", without_gain_));
    return report_;
  }

  void plan_targets() {
    const StageTimer timer(context_, "read");
    const Selection& given = options_.selection;
    // The column says which stations' feeds were converted already.
    Selection selection{given.field, given.windows, given.channels, given.interval,
                        given.data_column};
    selection.products.clear();
    selection.mosaic = given.mosaic;
    selection.joins_fields = given.joins_fields;
    selection.model_column = given.model_column;
    selection.channel_gaps = given.channel_gaps;
    std::vector<Input> surveyed;
    for (const fs::path& path : options_.inputs)
      surveyed.emplace_back(path, selection, context_).close();
    const ChannelFilter channels(surveyed, selection);
    const std::shared_ptr<const GainSolutions> gains = load_gains(given.gains);
    std::size_t pointings = 0;
    for (std::size_t number = 0; number < surveyed.size(); ++number) {
      const auto input = std::make_shared<Input>(std::move(surveyed[number]));
      const KeptStokes kept = !is_measurement_set(input->path()) || options_.take ? KeptStokes::none
                              : options_.wsclean_model && !shared_.facets.has_gains()
                                  ? KeptStokes::as_wsclean
                                  : KeptStokes::all_unless_i_is_new;
      Target target = plan_target(input, number, channels, model_, kept, context_);
      if (gains && !target.bands.empty()) gains_[input.get()] = gains_for(*input, gains, context_);
      input->close();
      if (target.bands.empty()) continue;
      target.first_pointing = std::exchange(pointings, pointings + target.fields.size());
      targets_.push_back(std::move(target));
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
    ImagingOptions read = shared_;
    for (const auto& [file, path] : apparent_.beam_images()) read.data.inputs.push_back(path);
    for (const ModelFile& model : options_.models) read.data.inputs.push_back(model.path);
    std::vector<fs::path> copies;
    for (const Target& target : targets_) {
      if (options_.take) continue;
      check_copyable(target.input->path(), "get the model's visibilities as arrays from Python");
      report_.outputs.push_back(output_of(target));
      if (!is_measurement_set(target.input->path())) copies.push_back(output_of(target));
    }
    check_outputs(copies, read);
  }

  void read_effects() {
    const EffectOptions& wanted = apparent_.effects();
    const bool has_beam = !wanted.primary_beam.model.empty();
    if (options_.selection.mosaic && !has_beam)
      context_.notice("Each field sees the whole model; --primary-beam would give it its own beam");
    if (!wanted.any()) return;
    std::vector<Part> parts;
    for (const Target& target : targets_)
      parts.insert(parts.end(), target.fields.begin(), target.fields.end());
    parts.front().telescope = parts.front().input->dataset().telescope();
    const Instrument instrument = read_instrument(parts, images_->view(), true);
    Observation observation = observe(parts);
    observation.phase_centre = images_->view().phase_centre;
    for (std::size_t i = 0; has_beam && i < parts.size(); ++i) {
      if (separation_rad(instrument.pointings[i], observation.phase_centre) < pi / 2) continue;
      reject_input(parts[i].input->path(),
                   fmt::format("field {} points to the far side of the sky from the model, where "
                               "no beam reaches; leave it out with --field",
                               parts[i].plan.field));
    }
    effects_.emplace(wanted, instrument, observation, products_of(model_, wanted), context_);
    if (!wanted.aterms.empty()) context_.notice("Screens: " + wanted.aterms.string());
  }

  void fit_grid() {
    SampleExtent extent;
    double reach = 0;
    for (const Target& target : targets_) {
      extent += measure(target, [&](const SampleSet& samples) {
        if (effects_) reach = std::max(reach, effects_->reach_wavelengths(samples));
      });
    }
    // The grid must hold a fringe times a beam.
    extent.max_u += reach;
    extent.max_v += reach;
    images_->fit(extent, effects_ ? response_cost : 1);
  }

  std::unique_ptr<ModelWriter> open_writer(const Target& target) {
    if (options_.take) return baselines_of(*target.input);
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

  SampleExtent measure(const Target& target,
                       const std::function<void(const SampleSet&)>& visit = {}) {
    const StageTimer timer(context_, "plan");
    SampleExtent extent;
    const double bytes = std::min(memory_.usable_bytes(*choice_.backend), survey_block_bytes);
    for_each_block(target, *open_writer(target), bytes, [&](TargetBlock& block) {
      for (const Patch& patch : target.patches) {
        context_.check_stop();
        const PatchSamples samples(target, patch, block, images_->geometry());
        extent += measure_extent(samples.samples());
        if (visit) visit(samples.samples());
      }
    });
    target.input->close();
    if (extent.count == 0) {
      reject_input(target.input->path(),
                   "no selected sample has both finite baselines and a model; check the selection");
    }
    return extent;
  }

  void choose_gridder(std::span<const SampleExtent> extents) {
    JobOutline job{images_->geometry(), options_.epsilon};
    for (const SampleExtent& extent : extents) job.extent += extent;
    std::size_t patches = 0;
    std::size_t planes = 0;
    for (const Target& target : targets_) {
      patches += target.patches.size();
      for (const Patch& patch : target.patches) planes += patch.planes.size();
    }
    job.extent.count /= std::max<std::size_t>(patches, 1);
    job.operators = static_cast<double>(patches);
    job.passes = static_cast<double>(planes) / job.operators;
    if (options_.memory_bytes > 0) job.host_bytes = budget_.spare_bytes();
    if (!images_->is_summed()) reconsider(choice_, job, options_.device, context_);
    choice_.announce(context_);
    report_.gridder = choice_.gridder->name;
    report_.device = choice_.backend->device_name();
    if (choice_.fell_back) report_.fallback = choice_.reason;
  }

  /// Plans for all of a target's samples, so that whatever can be refused is refused before any
  /// writing.
  void survey(const SampleExtent& extent) {
    const ImageGeometry& geometry = images_->geometry();
    OperatorRequest request{choice_.gridder, choice_.backend.get(), geometry, options_.epsilon};
    request.extent = extent;
    if (options_.memory_bytes > 0) request.max_fixed_bytes = budget_.spare_bytes() / 4;
    // Without sets of samples, the plan counts no memory for them.
    const MethodPlan plan = choose_method(request);
    if (!options_.force) refuse_if_absurdly_slow(*choice_.gridder, plan.grid);
    if (const auto need = memory_shortfall(request, plan, images_while_predicting); !need.empty()) {
      const std::string message =
          fmt::format("a model of {} x {} pixels needs {}; cut it down, or use --gridder cpu",
                      geometry.width, geometry.height, need);
      if (choice_.may_fall_back()) throw DeviceError(message);
      throw ResourceError(message);
    }
    const double bytes = predicted_bytes(request, plan, images_while_predicting);
    if (bytes > fixed_bytes_)
      std::tie(fixed_bytes_, largest_plan_) = std::tie(bytes, plan.description);
  }

  /// The same for methods that look at the samples themselves. Describes the largest plan.
  std::string rehearse(double bytes) {
    const StageTimer timer(context_, "plan");
    MethodPlan largest;
    largest.description = "a direct sum";
    double error = 0;
    for (const Target& target : targets_) {
      for_each_block(target, *open_writer(target), bytes, [&](TargetBlock& block) {
        for (const Patch& patch : target.patches) {
          context_.check_stop();
          for (MethodPlan& plan : predictor_->rehearse(target, patch, block)) {
            if (plan.grid.by_hand) error = std::max(error, plan.grid.predicted_error);
            if (plan.bytes > largest.bytes) largest = std::move(plan);
          }
        }
      });
      target.input->close();
    }
    if (options_.memory_bytes > 0)
      memory_.room_beside(largest.fixed_bytes(), *choice_.backend, images_->geometry());
    if (error > options_.epsilon) {
      context_.warning(fmt::format("{}, so expect errors of up to {:.1g}",
                                   options_.method.w == WMethod::none
                                       ? "the w-term is left out"
                                       : "the screens have finer detail than subgrids hold",
                                   error));
    }
    return largest.description;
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
        if (predictor_) predictor_->predict(target, patch, block, context_);
        done += static_cast<double>(block.rows) / static_cast<double>(target.patches.size());
      }
      if (components_) components_->predict(target, block, context_);
      if (gains_.contains(target.input))
        without_gain_ += corrupt_cells(target, *gains_.at(target.input), block);
      if (options_.take) options_.take(target, block);
      const StageTimer timer(context_, "write");
      writer->write(block.cells);
      rows_done += block.rows;
    });
    const StageTimer timer(context_, "write");
    writer->finish(context_);
    writer.reset();
    target.input->close();
  }

  const PredictOptions& options_;
  MemoryBudget budget_;  ///< If --memory is given.
  PredictMemory memory_;
  const RunContext& context_;
  std::optional<ComponentPredictor> components_;
  ModelPlanes model_;
  ApparentModels apparent_;
  ImagingOptions shared_;
  std::unique_ptr<ModelImages> images_;
  std::vector<Target> targets_;
  std::map<const Target*, std::unique_ptr<ModelColumn>> columns_;  ///< Of the Measurement Sets.
  std::map<const Input*, std::shared_ptr<const GainLookup>> gains_;
  std::uint64_t without_gain_ = 0;
  std::optional<Effects> effects_;
  GridderChoice choice_;
  std::string largest_plan_;
  double fixed_bytes_ = 0;  ///< What the grids and the images take, however few the samples.
  std::unique_ptr<PatchPredictor> predictor_;
  PredictReport report_;
};

/// The CPU's run writes every cell that the device's had begun on, and so removes its marks.
PredictReport predict_or_fall_back(PredictOptions options, const MemoryBudget& budget,
                                   const RunContext& context) {
  try {
    return PredictJob(options, budget, context).run();
  } catch (const DeviceError& error) {
    if (lower_case(options.gridder) != automatic_gridder) throw;
    if (options.take) options.take_back();
    context.warning(error.fallback_warning());
    options.gridder = "cpu";
    PredictReport report = PredictJob(options, budget, context).run();
    report.fallback = error.cause();
    return report;
  }
}

}  // namespace

PredictReport run_predict(const PredictOptions& options, const RunContext& context) {
  validate(options);
  const ThreadLimit threads(options.threads);
  if (options.memory_bytes == 0) return predict_or_fall_back(options, {}, context);
  PredictOptions own = options;
  const MemoryBudget budget = start_budget(own.memory_bytes, own.gridder, own.device, 1, context);
  const MemoryLimit memory(budget.spare_bytes());
  return predict_or_fall_back(own, budget, context);
}

}  // namespace uvsplat
