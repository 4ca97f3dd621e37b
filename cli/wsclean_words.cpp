#include "cli/wsclean_words.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "cli/command.hpp"
#include "engine/core/error.hpp"
#include "engine/core/host_memory.hpp"
#include "engine/core/text.hpp"
#include "engine/ops/kernels/plan.hpp"

namespace uvsplat::cli {
namespace {

using Words = std::vector<std::string>;

// In these lists, a name has a colon for each value that it takes.

constexpr std::string_view kept =
    "size:: scale: name: weight: taper-gaussian: mf-weighting no-mf-weighting shift:: pol: "
    "channels-out: intervals-out: "
    "join-channels join-polarizations fit-spectral-pol: niter: nmiter: gain: mgain: threshold: "
    "auto-threshold: auto-mask: "
    "local-rms local-rms-window: fits-mask: multiscale multiscale-scales: multiscale-scale-bias: "
    "multiscale-max-scales: "
    "multiscale-shape: no-negative stop-negative beam-size: beam-shape::: circular-beam minuv-l: "
    "maxuv-l: channel-range:: "
    "interval:: field: spws: data-column: subtract-model continue make-psf no-dirty "
    "save-source-list quiet dry-run";
constexpr std::string_view reworded =
    "predict update-model-required no-update-model-required make-psf-only j: abs-mem: mem: "
    "negative elliptical-beam "
    "abs-threshold: wgridder-accuracy: direct-ft no-fast-subminor no-multiscale-fast-subminor "
    "weighting-rank-filter: weighting-rank-filter-size:";
constexpr std::string_view our_own =
    "gridder: device: epsilon: nterms: cube report: verify ignore-calibration-tables";
constexpr std::string_view internal =
    "reorder no-reorder temp-dir: parallel-gridding: parallel-reordering: parallel-deconvolution: "
    "deconvolution-threads: "
    "no-work-on-master use-wgridder use-idg idg-mode: nwlayers: nwlayers-factor: "
    "nwlayers-for-size:: small-inversion "
    "no-small-inversion grid-mode: kernel-size: oversampling: padding: baseline-averaging: "
    "multiscale-gain: "
    "multiscale-convolution-padding: fit-beam verbose v log-time";
constexpr std::string_view lacking =
    "save-first-residual save-weights save-uv reuse-psf reuse-dirty apply-primary-beam "
    "reuse-primary-beam "
    "use-differential-lofar-beam primary-beam-limit mwa-path save-psf-pb pb-grid-size beam-model "
    "beam-mode "
    "beam-normalisation-mode super-weight "
    "taper-tukey taper-inner-tukey "
    "taper-edge taper-edge-tukey use-weights-as-taper store-imaging-weights gap-channel-division "
    "channel-division-frequencies visibility-weighting-mode no-normalize-for-weighting "
    "simulate-noise "
    "simulate-baseline-noise aterm-config grid-with-beam beam-aterm-update aterm-kernel-size "
    "apply-facet-solutions "
    "apply-facet-beam facet-beam-update save-aterms even-timesteps odd-timesteps maxuvw-m minuvw-m "
    "maxw local-rms-method "
    "link-polarizations facet-regions spectral-correction python-deconvolution iuwt iuwt-snr-test "
    "no-iuwt-snr-test "
    "moresane-ext moresane-arg moresane-sl clean-border casa-mask horizon-mask "
    "fit-spectral-log-pol force-spectrum "
    "deconvolution-channels squared-channel-joining restore restore-list no-fit-beam "
    "beam-fitting-size theoretic-beam";

/// How many values the option takes, if it is in the list.
std::optional<std::size_t> find_in(std::string_view list, std::string_view name) {
  while (!list.empty()) {
    const std::string_view entry = list.substr(0, list.find(' '));
    if (entry.substr(0, entry.find(':')) == name) return entry.size() - name.size();
    list.remove_prefix(std::min(entry.size() + 1, list.size()));
  }
  return {};
}

std::string names_in(std::string_view list) {
  constexpr std::size_t width = 96;
  std::string text;
  std::string line;
  for (const std::string& entry : to_words(list, 1, list.size())) {
    const std::string name = entry.substr(0, entry.find(':'));
    if (line.size() + name.size() > width) text += fmt::format(" {}\n", std::exchange(line, {}));
    line += fmt::format(" -{}", name);
  }
  return fmt::format("{} {}\n", text, line);
}

/// WSClean has a default unit for each angle, and spells some units out.
std::string with_unit(const std::string& angle, std::string_view unit) {
  if (parse_number(angle)) return fmt::format("{}{}", angle, unit);
  const std::string text = lower_case(angle);
  for (const auto& [spelt, brief] : {std::pair("degrees", "deg"),
                                     {"radians", "rad"},
                                     {"arcminutes", "amin"},
                                     {"arcseconds", "asec"}}) {
    if (text.ends_with(spelt)) return fmt::format("{}{}", text.substr(0, text.rfind(spelt)), brief);
  }
  return angle;
}

double positive_number(const std::string& name, const std::string& text) {
  const auto number = parse_number(text);
  if (number && *number > 0) return *number;
  throw UsageError(fmt::format("-{} takes a positive number, not '{}'", name, printable(text)));
}

class Translator {
 public:
  Translation run(const Words& words) {
    for (auto word = words.begin(); word != words.end();) {
      const std::string typed = *word++;
      if (!typed.starts_with('-')) {
        result_.inputs.push_back(typed);
        continue;
      }
      const std::string name = typed.substr(typed.starts_with("--") ? 2 : 1);
      std::size_t count = values_of(name);
      if (name == "weight" && word != words.end() && lower_case(*word) == "briggs") ++count;
      if (std::cmp_less(words.end() - word, count))
        throw UsageError(fmt::format("-{} needs {}", name, counted(count, "value")));
      take(name, {word, word + static_cast<std::ptrdiff_t>(count)});
      word += static_cast<std::ptrdiff_t>(count);
    }
    settle();
    result_.options = options_;
    return result_;
  }

 private:
  static std::size_t values_of(const std::string& name) {
    for (const std::string_view list : {kept, reworded, our_own, internal}) {
      if (const auto count = find_in(list, name)) return *count;
    }
    if (find_in(lacking, name)) {
      throw UsageError(
          fmt::format("uvsplat has nothing like WSClean's -{}, and the results would differ "
                      "without it; leave it out, or run WSClean for this step",
                      name));
    }
    throw UsageError(
        fmt::format("unknown option '-{}'; see 'uvsplat wsclean -help'", printable(name)));
  }

  void take(const std::string& name, Words values) {
    const bool their_gridder =
        name == "gridder" && find_in("wgridder tuned-wgridder wstacking idg", values[0]);
    if (find_in(internal, name) || their_gridder) {
      if (std::ranges::count(result_.ignored, name) == 0) result_.ignored.push_back(name);
      return;
    }
    if (find_in(reworded, name)) return reword(name, values.empty() ? "" : values[0]);
    if (name == "scale") values[0] = with_unit(values[0], "deg");
    if (name == "taper-gaussian" || name == "beam-size") values[0] = with_unit(values[0], "asec");
    if (name == "beam-shape")
      values = {with_unit(values[0], "asec"), with_unit(values[1], "asec"),
                with_unit(values[2], "deg")};
    // The later of two that are at odds wins.
    for (const auto& [a, b] :
         {std::pair("mf-weighting", "no-mf-weighting"), {"beam-size", "beam-shape"}}) {
      if (name == a || name == b) options_.erase(name == a ? b : a);
    }
    options_[name] = fmt::format("{}", fmt::join(values, " "));
  }

  void reword(const std::string& name, const std::string& value) {
    if (name == "predict") result_.predicts = true;
    if (name.ends_with("update-model-required")) result_.updates_model = !name.starts_with("no-");
    if (name == "make-psf-only") result_.psf_only = true;
    if (name == "j") options_["threads"] = value;
    if (name == "abs-mem")
      options_["memory"] = fmt::format("{}GB", positive_number(name, value) * 0x1p30 / 1e9);
    if (name == "mem")
      options_["memory"] = fmt::format("{}GB", positive_number(name, value) / 100 *
                                                   static_cast<double>(host_memory_bytes()) / 1e9);
    if (name == "weighting-rank-filter") result_.cell_rules.rank_level = to_number(value);
    if (name == "weighting-rank-filter-size")
      result_.cell_rules.rank_window = std::max(to_integer(value), 2);
    if (name == "negative") options_.erase("no-negative");
    if (name == "elliptical-beam") options_.erase("circular-beam");
    if (name == "abs-threshold") options_["threshold"] = value;
    if (name == "wgridder-accuracy")
      options_["epsilon"] = fmt::to_string(std::min(positive_number(name, value), max_epsilon));
    if (name == "direct-ft") options_.insert({{"gridder", "direct"}, {"force", ""}});
    if (name.ends_with("fast-subminor")) options_["deconvolver"] = "hogbom";
  }

  /// Drops what WSClean would pass over, where `uvsplat image` would act on it or refuse it.
  void settle() {
    if (!result_.predicts && !(options_.contains("size") && options_.contains("scale")))
      throw UsageError(
          "WSClean's command line needs -size and -scale, such as -size 1024 1024 -scale 2asec");
    if (!options_.contains("multiscale"))
      std::erase_if(options_,
                    [](const auto& option) { return option.first.starts_with("multiscale-"); });
    if (!options_.contains("join-channels")) options_.erase("fit-spectral-pol");
    if (options_.contains("fit-spectral-pol") && options_.contains("channels-out")) {
      std::string& terms = options_["fit-spectral-pol"];
      if (parse_number(terms) > parse_number(options_["channels-out"]))
        terms = options_["channels-out"];
    }
    if (options_.contains("no-negative")) options_.erase("stop-negative");
    if (result_.psf_only) {
      options_.erase("niter");
      options_.insert({{"niter", "0"}, {"make-psf", ""}, {"no-dirty", ""}});
    }
    if (options_["field"].find(',') != std::string::npos || options_["field"] == "all")
      throw UsageError("-field takes one field here; image the others in runs of their own");
  }

  FlagTexts options_{{"name", "wsclean"}, {"weight", "uniform"}, {"niter", "0"},
                     {"mgain", "1"},      {"threshold", "0"},    {"field", "0"}};
  Translation result_;
};

}  // namespace

Translation translate_wsclean(const std::vector<std::string>& words) {
  return Translator().run(words);
}

std::string wsclean_help() {
  return fmt::format(
      "Usage: uvsplat wsclean [OPTIONS] INPUT...\n\n"
      "Takes WSClean's command line, with its defaults, units and file names.\n\n"
      "With WSClean's meaning:\n{}{}\nFrom 'uvsplat image':\n{}\n"
      "Accepted with a notice, since they only steer WSClean's internals:\n{}\n"
      "Any other option is refused.\n",
      names_in(kept), names_in(reworded), names_in(our_own), names_in(internal));
}

}  // namespace uvsplat::cli
