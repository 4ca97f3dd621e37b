#include "jobs/calibrate/self_calibration.hpp"

#include <algorithm>
#include <memory>

#include "engine/clean/automatic_clean.hpp"
#include "jobs/image/imaging_session.hpp"

namespace uvsplat {
namespace {

constexpr double quick_model_sigma = 4;
/// Low sidelobes allow fewer and deeper cycles.
constexpr double well_filled_mgain = 0.95;
/// After so small a change of the gains, a well-filled array's model has taken up little that is
/// false.
constexpr double small_change = 0.04;

/// The last image tells of the data and their cleaning, so the rounds' images show only progress.
class Muffler final : public Observer {
 public:
  explicit Muffler(const RunContext& outer) : outer_(outer) {}

  void progress(std::string_view task, double fraction) override {
    outer_.progress(task, fraction);
  }
  void stage_finished(std::string_view stage, double seconds) override {
    outer_.stage_finished(stage, seconds);
  }

 private:
  const RunContext& outer_;
};

ImagingOptions options_for_rounds(ImagingOptions options) {
  options.data.selection.products = {Product::i};
  options.data.selection.hand_difference = true;
  // The gains are those of the data as they are, with their continuum.
  if (options.data.lines.subtracts_continuum()) options.mask.clear();
  options.data.selection.spectral.reset();
  options.data.lines = {};
  static_cast<RestoreOptions&>(options) = {};
  options.planes = {.nterms = options.planes.nterms};
  options.epsilon = std::max(options.epsilon, min_single_epsilon);
  options.compress = options.continues = options.verify = false;
  options.start_model.clear();
  options.reuse_psf.clear();
  options.reuse_dirty.clear();
  static_cast<OutputOptions&>(options) = {.name = options.name};
  options.calibration = {};
  // Only a threshold says how deep a model should go; a count of components may be for a glance.
  const bool has_threshold =
      options.clean.threshold_jy > 0 || options.clean.auto_threshold_sigma > 0;
  if (!options.clean_steps.empty() || options.clean.niter == 0) {
    static_cast<CleanOptions&>(options) = {.mask = options.mask};
    options.automatic_depth = true;
  }
  options.automatic_depth |= !has_threshold;
  options.clean.niter = std::max(options.clean.niter, CleanOptions().clean.niter);
  options.clean.nmiter = CleanSettings().nmiter;
  options.clean.skips_final_iteration = false;
  options.clean.mgain = std::min(options.clean.mgain, CleanSettings().mgain);
  return options;
}

class OwnImage : public RoundSource {
 public:
  OwnImage(const ImagingOptions& options, const RunContext& context)
      : uv_range_(options.calibration.uv_range),
        match_bytes_(bytes_for_matches(options)),
        muffler_(context),
        quietly_(context.observed_by(muffler_)),
        session_({}, alone(), {}) {
    session_.update(options_for_rounds(options));
    session_.reserve(match_bytes_);
    while (session_.stage() != ImagingSession::Stage::image) session_.step(quietly_);
    // Between dishes on one site, a baseline also sees all that lies around the image.
    const ImageGeometry& geometry = session_.geometry();
    if (uv_range_.min == 0 && slice().plan())
      uv_range_.min =
          std::min(1e-3 * slice().plan()->extent.max_uv,
                   0.1 / (std::max(geometry.width, geometry.height) * geometry.scale_rad));
    AxesSurvey survey;
    slice().slice().for_each_part(
        [&](const std::vector<SampleSet>& sets) {
          for (const SampleChunk& chunk : sets.front()) survey.add(chunk);
        },
        context);
    axes_ = finish_axes(survey, session_.source(), options.data);
    gains_ = GainGrid(axes_, 1);
    if (const auto pixels =
            session_.script().mask_of(session_.script().steps().front(), session_.geometry())) {
      mask_ = backend().make_image(session_.geometry());
      backend().upload(*pixels, *mask_);
    }
  }

  SolvedGains solve(const ImagingOptions& options, const RunContext& context) {
    Calibration solved = run_rounds(*this, axes_, options.calibration, true, context);
    if (options.calibration.keeps_excluded) {
      match_point(context);
      keep_antennas_without_data(solved.gains);
    }
    return {std::move(solved), slice().observation(), options.data};
  }

  /// A gain error makes as many holes as false sources, and the sky has no holes. So a quick
  /// model ends at the first hole.
  std::optional<ModelFigures> make_model(bool complete, const RunContext& /*context*/) override {
    if (!complete) reusable_components_ = 0;
    if (reusable_components_ == 0) slice().forget_models();
    slice().make_first_images(true, quietly_);
    const ImagingOptions& options = session_.options();
    const CleanGroup group = group_for_cleaning(session_.slices(), options.planes).front();
    const ImageStatistics whole = backend().statistics(slice().residual(0));
    // Dishes on one site lift the whole image, whatever the phases.
    const double peak_jy = backend().statistics(slice().residual(0), mask_.get()).maximum -
                           whole.sum / static_cast<double>(whole.pixels);
    if (reusable_components_ > 0) group.set.update_residuals(quietly_);
    CleanSettings settings = session_.script().steps().front().settings;
    settings.multiscale.beam_pixels = group.beam_pixels;
    settings.niter = std::max(settings.niter - reusable_components_, settings.niter / 10);
    if (axes_.is_well_filled() && settings.mgain == CleanSettings().mgain)
      settings.mgain = well_filled_mgain;
    const auto deconvolver = find_deconvolver(options.deconvolver).make(backend());
    const auto figures_of = [&](MajorCycles&& cleaning) {
      cleaning.run(quietly_);
      const CycleRecord& record = cleaning.current();
      const int components = reusable_components_ + record.components;
      reusable_components_ = complete && axes_.is_well_filled() ? components : 0;
      return ModelFigures{components, record.model_flux_jy, peak_jy, record.noise_jy};
    };
    if (!complete) {
      settings.negatives = Negatives::stop;
      settings.auto_mask_sigma = settings.auto_mask_jy = 0;
      if (options.automatic_depth) settings.auto_threshold_sigma = quick_model_sigma;
    }
    if (!complete || !options.automatic_depth)
      return figures_of(CottonSchwab(backend(), group.set, *deconvolver, settings, mask_.get()));
    return figures_of(AutomaticClean(backend(), group.set, *deconvolver, settings, mask_.get(),
                                     session_.room().for_trials ? group.held_out.get() : nullptr,
                                     false));
  }

  const Matches& match_model(const RunContext& context) override {
    begin_matches();
    slice().visit_residuals(
        0,
        [&](const std::vector<SampleSet>& sets, const HostValues<float>& residuals) {
          match(sets, &residuals, context);
        },
        quietly_);
    matches_->finish();
    return *matches_;
  }

  const Matches& match_point(const RunContext& context) override {
    begin_matches();
    slice().slice().for_each_part(
        [&](const std::vector<SampleSet>& sets) { match(sets, nullptr, context); }, context);
    matches_->finish();
    return *matches_;
  }

  void adopt(const GainGrid& gains, const RunContext& context) override {
    matches_.reset();
    slice().change_samples(
        [&](std::vector<SampleSet>& sets) {
          const StageTimer timer(context, "solve");
          divide_anew(sets[0], sets[1], gains_, gains, axes_);
        },
        quietly_);
    if (gains.rms_distance(gains_) > small_change) reusable_components_ = 0;
    gains_ = gains;
  }

 protected:
  void load_model(const std::vector<HostImage>& terms) {
    if (session_.options().has_effects()) slice().make_first_images(false, quietly_);
    for (int term = 0; term < std::ssize(terms); ++term)
      backend().upload(terms[term], slice().model(0, term));
  }

 private:
  SliceImager& slice() const { return *session_.slices().front(); }
  Backend& backend() const { return *slice().imaging().backend; }

  void keep_antennas_without_data(GainGrid& gains) const {
    for (int step = 0; step < std::ssize(axes_.times_s); ++step) {
      for (int window = 0; window < std::ssize(axes_.windows); ++window) {
        std::vector<char> has_data(axes_.antennas.size());
        matches_->visit({step, step + 1}, window, [&](std::span<const Match> matches) {
          for (const Match& match : matches)
            has_data[match.antenna1] = has_data[match.antenna2] = 1;
        });
        for (std::size_t antenna = 0; antenna < has_data.size(); ++antenna) {
          if (has_data[antenna] == 0) gains.at(step, window)[antenna] = {1, 1};
        }
      }
    }
  }

  void begin_matches() {
    matches_.emplace(axes_, match_bytes_, [this] { return session_.scratch(); });
  }

  void match(const std::vector<SampleSet>& sets, const HostValues<float>* residuals,
             const RunContext& context) {
    const StageTimer timer(context, "solve");
    add_matches({sets[0], &sets[1], &gains_}, residuals, uv_range_, axes_, *matches_);
  }

  UvRange uv_range_;
  double match_bytes_;
  Muffler muffler_;
  RunContext quietly_;
  ImagingSession session_;
  std::unique_ptr<Image> mask_;
  GainAxes axes_;
  GainGrid gains_;
  int reusable_components_ = 0;  ///< The next model goes on from these.
  std::optional<Matches> matches_;
};

class GivenImage final : public OwnImage {
 public:
  GivenImage(const std::vector<HostImage>& model, const ImagingOptions& options,
             const RunContext& context)
      : OwnImage(options, context), is_point_(model.empty()) {
    load_model(model);
  }

  std::optional<ModelFigures> make_model(bool /*complete*/,
                                         const RunContext& /*context*/) override {
    return {};
  }
  const Matches& match_model(const RunContext& context) override {
    return is_point_ ? match_point(context) : OwnImage::match_model(context);
  }

 private:
  bool is_point_;
};

}  // namespace

double bytes_for_matches(const ImagingOptions& options) {
  return std::min(0.08 * (options.memory_budget() - base_program_bytes), 2e9);
}

SolvedGains self_calibrate(const ImagingOptions& options, const RunContext& context) {
  context.notice("Self-calibrating");
  return OwnImage(options, context).solve(options, context);
}

SolvedGains calibrate_against(const std::vector<HostImage>& model, const ImagingOptions& options,
                              const RunContext& context) {
  return GivenImage(model, options, context).solve(options, context);
}

}  // namespace uvsplat
