#include <cmath>

#include <fmt/core.h>

#include "engine/core/units.hpp"
#include "viewer/panels/panels.hpp"

namespace uvsplat::viewer {
namespace {

using Curve = SliderScale::Curve;

void run_buttons(State& state) {
  const bool running = is_cleaning(state);
  const float width = share_of_row(3);
  if (button("clean.run", running ? "Pause" : "Run", "Clean on from the present model. (Space)",
             running, width))
    toggle_cleaning(state);
  ImGui::SameLine();
  if (button("clean.step", "Step", "Take one step, and pause (N)", false, width))
    step_cleaning(state);
  ImGui::SameLine();
  if (button("clean.reset", "Reset", "Go back to the dirty image, and pause (X)", false, width))
    reset_cleaning(state);
  widget_notes().texts["clean.run"] = running ? "Pause" : "Run";
  checkbox("clean.follow", "Clean after every change",
           "New flags, weights or gains are cleaned from the present model, and new settings start "
           "that run again",
           state.request.cleaning);
  const CleanProgress& clean = state.shown->clean;
  if (clean.divergences > 0 || clean.stop == CleanStop::diverged) {
    note(widget_notes().texts["divergence"] =
             "CLEAN diverged, and went back to its best model. Try a mask, or a lower cycle gain.",
         colours::warning);
  }
}

void pace_row(CleanOptions& options) {
  constexpr std::array paces{0, 100, 10, 1};
  const std::vector<std::string> names{"a major cycle", "100 components", "10 components",
                                       "1 component"};
  int chosen =
      static_cast<int>(std::ranges::find(paces, options.components_per_step) - paces.begin());
  row("Each step");
  if (choice("clean.pace", "Take small steps to watch the components appear", std::span(names),
             chosen))
    options.components_per_step = paces.at(chosen);
}

void count_row(const char* label, const std::string& name, const std::string& tip, double most,
               int& count) {
  double value = count;
  row(label);
  if (slider(name, tip, {1, most, Curve::log}, count == 0 ? "no limit" : with_commas(count), value))
    count = static_cast<int>(std::lround(value));
}

void noise_row(CleanOptions& options) {
  double& sigma = options.clean.auto_threshold_sigma;
  row("Stop at");
  const std::string text = options.automatic_depth ? "what the data support"
                           : sigma > 0             ? fmt::format("{:g} σ", sigma)
                                                   : "the flux below";
  if (slider("clean.sigma",
             "Stop at this multiple of the residual's noise. Until a threshold is set, CLEAN goes "
             "as deep as held-out samples confirm.",
             {.high = 10, .step = 0.1}, text, sigma)) {
    options.automatic_depth = false;
    if (sigma >= options.clean.auto_mask_sigma) options.clean.auto_mask_sigma = 0;
  }
}

void auto_mask_row(CleanOptions& options) {
  double& sigma = options.clean.auto_mask_sigma;
  row("Auto-mask");
  if (!slider("clean.auto_mask",
              "Below this multiple of the noise, clean only where components already are",
              {.high = 10, .step = 0.5}, sigma > 0 ? fmt::format("{:g} σ", sigma) : "none",
              sigma) ||
      sigma == 0)
    return;
  double& final_sigma = options.clean.auto_threshold_sigma;
  if (options.automatic_depth || final_sigma >= sigma) final_sigma = default_sigma_under(sigma);
  options.automatic_depth = false;
}

void method_rows(CleanOptions& options) {
  CleanSettings& settings = options.clean;
  Multiscale& multiscale = settings.multiscale;
  row("Scales");
  checkbox("clean.multiscale", "Multi-scale", "Clean with components of several sizes",
           multiscale.enabled);
  if (multiscale.enabled) {
    row("Scale bias");
    slider("clean.scale_bias", "Lower values favour larger components",
           {.low = 0.3, .high = 1, .step = 0.05}, tick_label(multiscale.bias), multiscale.bias);
    row("Shape");
    choice("clean.scale_shape", "The profile of a wide component",
           {"tapered quadratic", "Gaussian"}, multiscale.shape);
  }
  auto_mask_row(options);
  double& beams = settings.local_rms_beams;
  row("Local rms");
  slider("clean.local_rms", "Weigh peaks against the noise in a window this wide",
         {.high = 100, .step = 5}, beams > 0 ? fmt::format("{:g} beams", beams) : "none", beams);
  row("Negatives");
  choice("clean.negatives", "What to do at a negative peak", {"allow", "skip", "stop"},
         settings.negatives);
}

void beam_row(std::optional<Beam>& beam, double longest_uv) {
  const double widest_rad = 5 / longest_uv;
  const DisplayUnit unit = angle_unit_for(widest_rad);
  double width = beam ? beam->major_rad / unit.size : 0;
  row("Beam");
  if (!slider("clean.beam",
              "Restore with a round beam this wide, or at the far left with one fitted to the PSF",
              {.high = widest_rad / unit.size, .parse = parse_angle_rad, .unit = unit.size},
              beam ? fmt::format("{:.3g} {}", width, unit.name) : "fitted", width))
    return;
  const double width_rad = live::typable_angle(width * unit.size);
  beam = width > 0 ? std::optional(Beam{width_rad, width_rad}) : std::nullopt;
}

void more_rows(State& state) {
  CleanOptions& options = state.request.options;
  CleanSettings& settings = options.clean;
  const live::SharedPlane& dirty = (*state.shown)[live::ImageKind::dirty];
  const double peak_jy = dirty && dirty->levels.maximum > 0 ? dirty->levels.maximum : 1;
  row("Threshold");
  if (slider("clean.threshold", "Stop when no pixel is above this many janskys",
             {0, peak_jy / 2, Curve::square, 0, parse_flux_jy},
             settings.threshold_jy > 0 ? flux_text(settings.threshold_jy) : "none",
             settings.threshold_jy))
    options.automatic_depth = false;
  row("Gain");
  slider("clean.gain", "The share of the peak in each component", {0.01, 1, Curve::log, 0.01},
         tick_label(settings.gain), settings.gain);
  row("Cycle gain");
  slider("clean.mgain", "The share of the peak that a major cycle removes",
         {.low = 0.05, .high = 1, .step = 0.05}, tick_label(settings.mgain), settings.mgain);
  count_row("Cycles", "clean.nmiter",
            "The most major cycles, unless each step is a number of components", 1000,
            settings.nmiter);

  beam_row(state.request.options.beam, state.samples()->extent.max_uv);
  if (!state.request.options.beam) {
    row("");
    checkbox("clean.circular_beam", "Circular",
             "Restore with a round beam of the fitted one's area",
             state.request.options.circular_beam);
  }

  std::vector<std::string> names;
  for (const DeconvolverEntry& entry : deconvolvers()) names.emplace_back(entry.name);
  int chosen = static_cast<int>(std::ranges::find(names, options.deconvolver) - names.begin());
  row("Method");
  if (choice("clean.deconvolver", "The minor cycle's algorithm", std::span(names), chosen))
    options.deconvolver = names[chosen];
  method_rows(options);
}

}  // namespace

void clean_section(State& state) {
  CleanOptions& options = state.request.options;
  if (section("CLEAN")) {
    run_buttons(state);
    if (!options.clean_steps.empty())
      note("Following the steps file, until a setting or the mask changes.");
    pace_row(options);
    noise_row(options);
    count_row("At most", "clean.niter", "The most components", 1e6, options.clean.niter);
    if (!state.request.mask.empty()) {
      row("Mask");
      if (button("mask.clear", "Clear", "Let CLEAN use the whole image", false, share_of_row(1))) {
        state.request.mask = {};
      }
    }
  }
  if (section("More of CLEAN", false)) more_rows(state);
}

}  // namespace uvsplat::viewer
