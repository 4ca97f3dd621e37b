#include "jobs/calibrate/calibrate.hpp"

#include <algorithm>
#include <memory>

#include "engine/core/parallel.hpp"
#include "engine/core/phasor.hpp"
#include "engine/formats/datasets/input_gains.hpp"
#include "engine/formats/datasets/open_source.hpp"
#include "jobs/calibrate/self_calibration.hpp"
#include "jobs/image/output_checks.hpp"
#include "jobs/image/planes/slice_reader.hpp"
#include "jobs/predict/target.hpp"

namespace uvsplat {
namespace {

constexpr std::size_t matched_samples = 1 << 16;

/// Reads the data beside a prediction's rows, and matches each parallel hand with its own model.
class GivenModel final : public RoundSource {
 public:
  GivenModel(const CalibrateOptions& options, const GainAxes& axes, const RunContext& context)
      : data_(options.shared.data),
        axes_(axes),
        gains_(load_gains(data_.selection.gains)),
        uv_range_{std::max(data_.uv_range.min, options.shared.calibration.uv_range.min),
                  std::min(data_.uv_range.max, options.shared.calibration.uv_range.max)},
        matches_(axes, bytes_for_matches(options.shared),
                 [&] { return std::make_shared<ScratchFile>(scratch_folder(options.shared)); }) {
    const Matches fresh = matches_;
    PredictOptions predicting = options.model;
    predicting.inputs = data_.inputs;
    predicting.selection = data_.selection;
    predicting.selection.gains = {};
    if (predicting.memory_bytes > 0) predicting.memory_bytes -= bytes_for_matches(options.shared);
    predicting.take = [&](const Target& target, const TargetBlock& block) {
      take(target, block, context);
    };
    predicting.take_back = [&] { matches_ = fresh; };
    run_predict(predicting, context);
    matches_.finish();
  }

  const Matches& match_model(const RunContext& /*context*/) override { return matches_; }

 private:
  void take(const Target& target, const TargetBlock& block, const RunContext& context) {
    const StageTimer timer(context, "solve");
    Dataset& dataset = target.input->dataset();
    const auto earlier = gains_ ? gains_for(*target.input, gains_, {}) : nullptr;
    for (std::size_t band = 0; band < block.cells.size(); ++band) {
      const ModelCells& model = block.cells[band];
      const Setup& setup = *target.bands[band].setup;
      CellRequest request(setup);
      request.channels = model.channels;
      const BlockStage corrections = dataset.corrections(request);
      const std::size_t together = matched_samples / model.channels.size() + 1;
      VisBlock data;
      for (std::size_t first = 0; first < model.rows.size(); first += together) {
        context.check_stop();
        dataset.read_cells(
            std::span(model.rows).subspan(first, std::min(together, model.rows.size() - first)),
            request, data);
        data.input = target.fields.front().number;
        data.channels.assign(&setup.channels[model.channels.begin],
                             setup.channels.data() + model.channels.end);
        for (std::size_t row = 0; row < data.rows(); ++row) {
          const RowLabel& label = block.labels[band][first + row];
          std::tie(data.time_s[row], data.antenna1[row], data.antenna2[row]) =
              std::tie(label.time_s, label.antenna1, label.antenna2);
          if (!is_wanted(label)) std::fill_n(&data.flag[row * data.row_size()], data.row_size(), 1);
        }
        corrections.apply(data);
        if (earlier) earlier->correct(data);
        match(data, model, first);
      }
    }
  }

  /// A step's rows may lie a little to either side of its time.
  bool is_wanted(const RowLabel& row) const {
    const auto is_kept = [&](int antenna) {
      return antenna >= 0 && std::ranges::count(data_.excluded_antennas, antenna) == 0;
    };
    return !row.flagged && row.antenna1 != row.antenna2 && is_kept(row.antenna1) &&
           is_kept(row.antenna2) &&
           std::abs(axes_.times_s[axes_.step_at(row.time_s)] - row.time_s) <=
               axes_.integration_s / 2 + 1e-3;
  }

  void match(const VisBlock& data, const ModelCells& model, std::size_t first_row) {
    const std::optional<Hands> hands = find_hands(data.correlations);
    if (!hands || data.input >= axes_.antenna_of.size()) return;
    std::vector<double> channels_hz(data.channels.size());
    std::ranges::transform(data.channels, channels_hz.begin(), &Channel::frequency_hz);
    const std::vector<GainAxes::WindowRun> runs = axes_.runs_of(channels_hz);
    const std::vector<int>& antenna_of = axes_.antenna_of[data.input];
    std::vector<Match> found;
    for (std::size_t row = 0; row < data.rows(); ++row) {
      const double length_s = std::hypot(data.uvw_m[row].u, data.uvw_m[row].v) / light_speed_m_s;
      const Complex* const predicted = &model.value[(first_row + row) * data.row_size()];
      for (const auto& [window, channels] : runs) {
        Match match{axes_.step_at(data.time_s[row]), window};
        bool has_data = false;
        for (int i = 2 * channels.begin; i < 2 * channels.end; ++i) {
          const std::size_t in_row =
              i / 2 * data.correlations.size() + (i % 2 == 0 ? hands->first : hands->second);
          const std::size_t at = row * data.row_size() + in_row;
          const float weight = data.weight[at];
          if (data.flag[at] != 0 || model.wanted[in_row] == 0 || !(weight > 0) ||
              !std::isfinite(weight * std::norm(data.value[at])))
            continue;
          has_data = true;
          const double uv = length_s * channels_hz[i / 2];
          if (std::isnan(uv) || uv < uv_range_.min || uv > uv_range_.max) continue;
          match.cross[i % 2] += weight * product(data.value[at], std::conj(predicted[in_row]));
          match.power[i % 2] += weight * std::norm(predicted[in_row]);
        }
        if (!has_data) continue;
        std::tie(match.antenna1, match.antenna2) =
            std::pair(antenna_of.at(data.antenna1[row]), antenna_of.at(data.antenna2[row]));
        // One hand stands for both, at half its weight.
        for (int hand = 0; hands->single() && hand < 2; ++hand)
          std::tie(match.cross[hand], match.power[hand]) =
              std::pair(match.cross[hand] / 2.0F, match.power[hand] / 2);
        found.push_back(match);
      }
    }
    matches_.add(found);
  }

  const DataOptions& data_;
  const GainAxes& axes_;
  std::shared_ptr<const GainSolutions> gains_;
  UvRange uv_range_;
  Matches matches_;
};

std::pair<GainAxes, Observation> survey_data(const DataOptions& options,
                                             const RunContext& context) {
  const auto source = open_source(options.inputs, options.selection, context);
  AxesSurvey survey;
  const DataSummary summary =
      SampleFeed(*source, options, context).read_all([&](ProductChunks chunks) {
        survey.add(chunks.front());
      });
  return {finish_axes(survey, *source, options), summary.observation};
}

}  // namespace

CalibrateResult run_calibrate(const CalibrateOptions& options, const RunContext& context) {
  ImagingOptions shared = options.shared;
  validate(shared.data);
  validate(shared.calibration, true);
  validate(options.model.models);
  const ThreadLimit threads(shared.threads);
  CalibrateResult result{.outputs = gain_files(shared)};
  if (!options.report.empty()) result.outputs.push_back(options.report);
  ImagingOptions with_models = shared;
  for (const ModelFile& model : options.model.models) with_models.data.inputs.push_back(model.path);
  check_outputs(result.outputs, with_models);
  std::vector<std::filesystem::path> others = with_models.data.inputs;
  others.insert(others.end(), result.outputs.begin(), result.outputs.end());
  check_calibrated_copy(shared, others);

  const auto [axes, observation] = survey_data(shared.data, context);
  GivenModel model(options, axes, context);
  const SolvedGains gains(
      run_rounds(model, axes, shared.calibration, options.keeps_flux_scale, context), observation,
      shared.data);
  write_gains(gains, shared, context);
  result.report = gains.calibration.report;
  if (shared.calibration.calibrated.empty()) return result;
  shared.data.selection.gains.solved = gains.solutions;
  save_calibrated_copy(shared, context);
  result.outputs.push_back(shared.calibration.calibrated);
  return result;
}

}  // namespace uvsplat
