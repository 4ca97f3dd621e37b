#include "cli/wsclean_words.hpp"

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <optional>

#include <fmt/format.h>

#include "cli/command.hpp"
#include "engine/core/error.hpp"
#include "engine/core/host_memory.hpp"
#include "engine/core/text.hpp"
#include "engine/formats/datasets/field_choice.hpp"
#include "engine/ops/kernels/plan.hpp"

namespace uvsplat::cli {
namespace {

using Words = std::vector<std::string>;

// In these lists, a name has a colon for each value that it takes.

constexpr std::string_view kept =
    "size:: scale: name: weight: taper-gaussian: taper-tukey: taper-inner-tukey: mf-weighting "
    "no-mf-weighting shift:: pol: channels-out: intervals-out: join-channels join-polarizations "
    "fit-spectral-pol: niter: nmiter: gain: mgain: threshold: auto-threshold: auto-mask: "
    "local-rms local-rms-window: fits-mask: multiscale multiscale-scales: "
    "multiscale-scale-bias: multiscale-max-scales: multiscale-shape: no-negative stop-negative "
    "beam-size: beam-shape::: circular-beam minuv-l: maxuv-l: minuvw-m: maxuvw-m: "
    "channel-range:: interval:: field: spws: data-column: model-column: subtract-model continue "
    "make-psf no-dirty save-source-list quiet dry-run deconvolution-channels: "
    "squared-channel-joining link-polarizations: horizon-mask: clean-border: local-rms-method: "
    "local-rms-strength: local-rms-image: abs-auto-mask: beam-fitting-size: "
    "fit-beam-with-negatives fit-beam-without-negatives auto-mask-nmiter: mgain-boosting: "
    "skip-final-iteration major-iteration-mode: dd-psf-grid:: reuse-psf: reuse-dirty: "
    "apply-primary-beam aterm-config:";
constexpr std::string_view for_facets =
    "facet-regions: apply-facet-solutions:: apply-facet-beam select-facets: feather-size: "
    "no-solution-directions-check scalar-beam scalar-visibilities diagonal-visibilities "
    "apply-time-frequency-smearing";
constexpr std::string_view reworded =
    "predict update-model-required no-update-model-required make-psf-only j: abs-mem: mem: "
    "negative elliptical-beam abs-threshold: wgridder-accuracy: direct-ft no-fast-subminor "
    "no-multiscale-fast-subminor weighting-rank-filter: weighting-rank-filter-size: padding: "
    "restore::: restore-list::: draw-model: grid-with-beam use-differential-lofar-beam "
    "facet-beam-update: beam-aterm-update: primary-beam-limit:";
constexpr std::string_view for_drawing =
    "draw-centre:: draw-frequencies:: draw-spectral-terms: sinc-window-size:";
constexpr std::string_view our_own =
    "gridder: device: epsilon: nterms: cube report: verify ignore-calibration-tables";
constexpr std::string_view internal =
    "reorder no-reorder save-reordered reuse-reordered in-memory sort-ms temp-dir: "
    "parallel-gridding: parallel-reordering: parallel-deconvolution: deconvolution-threads: "
    "no-work-on-master channel-to-node: max-mpi-message-size: compound-tasks shared-facet-reads "
    "shared-facet-writes use-wgridder use-idg idg-mode: direct-ft-precision: nwlayers: "
    "nwlayers-factor: nwlayers-for-size:: grid-mode: kernel-size: oversampling: "
    "wstack-nwlayers: wstack-nwlayers-factor: wstack-nwlayers-for-size:: wstack-grid-mode: "
    "wstack-kernel-size: wstack-oversampling: wtowers-subgrid-size: wtowers-kernel-size: "
    "wtowers-w-kernel-size: wtowers-padding: wtowers-w-padding: wtowers-accuracy: "
    "small-inversion no-small-inversion min-grid-resolution no-min-grid-resolution "
    "baseline-averaging: model-storage-manager: multiscale-gain: "
    "multiscale-convolution-padding: fit-beam verbose v log-time reuse-primary-beam "
    "mwa-path: pb-grid-size: aterm-kernel-size:";
constexpr std::string_view lacking =
    "save-first-residual save-weights save-uv super-weight: taper-edge: taper-edge-tukey: "
    "use-weights-as-taper store-imaging-weights gap-channel-division "
    "channel-division-frequencies: visibility-weighting-mode: no-normalize-for-weighting "
    "simulate-noise: simulate-baseline-noise: even-timesteps odd-timesteps maxw: "
    "spectral-correction:: python-deconvolution: iuwt iuwt-snr-test no-iuwt-snr-test "
    "moresane-ext: moresane-arg: moresane-sl: casa-mask: fit-spectral-log-pol: force-spectrum: "
    "no-fit-beam theoretic-beam force-mask-rounds: asp fit-rm component-optimization: "
    "save-psf-pb beam-model: beam-mode: beam-normalisation-mode: save-aterms";

constexpr std::string_view their_gridders =
    "wgridder tuned-wgridder wstacking wtowers idg facet-idg";
/// Each stores the same values, which uvsplat keeps in ordinary tiles.
constexpr std::string_view storage_managers =
    "default stokes-i sisco sisco-stokes-i sisco-diagonal";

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

std::optional<std::size_t> find_in_any(std::initializer_list<std::string_view> lists,
                                       std::string_view name) {
  for (const std::string_view list : lists) {
    if (const auto count = find_in(list, name)) return count;
  }
  return {};
}

void add_once(Words& names, const std::string& name) {
  if (std::ranges::count(names, name) == 0) names.push_back(name);
}

struct TypedOption {
  std::string name;
  Words values;
};

void refuse_options(const Words& unknown, const Words& unsupported) {
  std::string complaint;
  if (!unknown.empty()) {
    complaint = fmt::format("unknown option{} '-{}'; see 'uvsplat wsclean -help'",
                            unknown.size() > 1 ? "s" : "", fmt::join(unknown, "', '-"));
  }
  if (!unsupported.empty()) {
    complaint += fmt::format(
        "{2}uvsplat has nothing like WSClean's -{0}, and the results would differ "
        "without {1}; leave {1} out, or run WSClean for this step",
        fmt::join(unsupported, ", -"), unsupported.size() > 1 ? "them" : "it",
        unknown.empty() ? "" : ". Also, ");
  }
  if (!complaint.empty()) throw UsageError(complaint);
}

/// Reads the whole line first, so that one refusal can name every option that is at fault.
std::vector<TypedOption> split_options(const Words& words, Words& inputs) {
  std::vector<TypedOption> options;
  Words unknown;
  Words unsupported;
  for (auto word = words.begin(); word != words.end();) {
    const std::string typed = *word++;
    if (!typed.starts_with('-')) {
      inputs.push_back(typed);
      continue;
    }
    // It is a negative value of an unknown option.
    if (!unknown.empty() && typed.find_first_of("0123456789.") == 1) continue;
    const std::string name = typed.substr(typed.starts_with("--") ? 2 : 1);
    const auto taken =
        find_in_any({kept, for_facets, reworded, for_drawing, our_own, internal}, name);
    const auto refused = find_in(lacking, name);
    if (!taken) add_once(refused ? unsupported : unknown, printable(name));
    auto count = static_cast<std::ptrdiff_t>(taken.value_or(refused.value_or(0)));
    if (name == "weight" && word != words.end() && lower_case(*word) == "briggs") ++count;
    if (words.end() - word < count) {
      refuse_options(unknown, unsupported);
      throw UsageError(fmt::format("-{} needs {}", name, counted(count, "value")));
    }
    options.push_back({name, {word, word + count}});
    word += count;
  }
  refuse_options(unknown, unsupported);
  return options;
}

class Translator {
 public:
  Translation run(const Words& words) {
    for (const auto& [name, values] : split_options(words, result_.inputs)) take(name, values);
    if (result_.task == Task::restore) {
      keep_only("model output beam-size beam-shape threads quiet");
    } else if (result_.task == Task::draw) {
      keep_only(fmt::format("{} size scale name field threads quiet", for_drawing));
    } else {
      settle();
      settle_masks();
      settle_facets();
    }
    result_.options = options_;
    return result_;
  }

 private:
  using Task = Translation::Task;

  void take(const std::string& name, Words values) {
    if (name == "model-storage-manager" && !find_in(storage_managers, lower_case(values[0]))) {
      throw UsageError(fmt::format("-{} takes one of {}, not '{}'", name,
                                   fmt::join(split_words(storage_managers, " "), ", "),
                                   printable(values[0])));
    }
    if (name == "gridder" && values[0] == "direct-ft") return reword(values[0], "");
    if (find_in(internal, name) || (name == "gridder" && find_in(their_gridders, values[0])))
      return add_once(result_.ignored, name);
    if (name == "restore" || name == "restore-list" || name == "draw-model")
      return start_rendering(values);
    if (find_in(reworded, name)) return reword(name, values.empty() ? "" : values[0]);
    if (name == "scale" || name == "horizon-mask") values[0] = with_unit(values[0], "deg");
    if (name == "taper-gaussian" || name == "beam-size") values[0] = with_unit(values[0], "asec");
    if (name == "beam-shape")
      values = {with_unit(values[0], "asec"), with_unit(values[1], "asec"),
                with_unit(values[2], "deg")};
    // The later of two that are at odds wins.
    for (const auto& [a, b] : {std::pair("mf-weighting", "no-mf-weighting"),
                               {"beam-size", "beam-shape"},
                               {"fit-beam-with-negatives", "fit-beam-without-negatives"}}) {
      if (name == a || name == b) options_.erase(name == a ? b : a);
    }
    options_[name] = fmt::format("{}", fmt::join(values, " "));
  }

  /// Takes a model to draw; or a residual, a model and an output.
  void start_rendering(const Words& files) {
    result_.task = files.size() == 1 ? Task::draw : Task::restore;
    rendered_ = files.front();
    if (result_.task == Task::draw) return;
    options_["model"] = files[1];
    options_["output"] = files[2];
  }

  /// Without imaging, WSClean passes over the options for it.
  void keep_only(std::string_view names) {
    std::erase_if(options_, [&](const auto& option) { return !find_in(names, option.first); });
    result_.inputs.resize(result_.task == Task::draw && !result_.inputs.empty() ? 1 : 0);
    result_.inputs.insert(result_.inputs.begin(), rendered_);
  }

  void reword(const std::string& name, const std::string& value) {
    if (name == "predict") result_.task = Task::predict;
    if (name == "padding") options_["weight-padding"] = value;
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
    if (name == "grid-with-beam") options_["primary-beam"] = "auto";
    if (name == "use-differential-lofar-beam") options_["differential-beam"] = "";
    if (name == "facet-beam-update" || name == "beam-aterm-update") options_["beam-update"] = value;
    if (name == "primary-beam-limit") options_["beam-limit"] = value;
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
    if (result_.task == Task::image && !(options_.contains("size") && options_.contains("scale")))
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
    if (parse_number(options_["niter"]) == 0.0) {
      if (parse_number(options_["mgain"]) == 0.0) options_["mgain"] = "1";
      if (!options_.contains("continue")) options_.erase("save-source-list");
    }
    // Zero is WSClean's way to set no limit.
    for (const char* name : {"maxuv-l", "maxuvw-m"}) {
      if (options_.contains(name) && parse_number(options_[name]) == 0.0) options_.erase(name);
    }
    if (names_several_fields(options_["field"])) options_["join-fields"] = "";
    std::erase_if(options_, [](const auto& option) {
      return find_in(for_drawing, option.first).has_value();
    });
  }

  void settle_masks() {
    const auto has = [&](const char* name) { return options_.contains(name); };
    if (has("auto-mask") || has("abs-auto-mask"))
      options_.insert({{"auto-mask-nmiter", "2"}, {"major-iteration-mode", "dual"}});
    if (!has("local-rms") && !has("local-rms-window") && !has("local-rms-method") &&
        !has("local-rms-image"))
      options_.erase("local-rms-strength");
  }

  void settle_facets() {
    if (!options_.contains("apply-facet-beam")) options_.erase("scalar-beam");
    if (!options_.contains("facet-regions")) {
      for (const char* name : {"feather-size", "scalar-visibilities", "diagonal-visibilities",
                               "no-solution-directions-check"})
        options_.erase(name);
      return;
    }
    if (result_.task != Task::image || options_.contains("verify")) return;
    const Words sides = to_words(options_["size"], 2, 2);
    const double side =
        std::sqrt(positive_number("size", sides[0]) * positive_number("size", sides[1]));
    options_.emplace("feather-size", fmt::format("{:.0f}", std::ceil(side / 100)));
  }

  FlagTexts options_{{"beam-limit", "0.005"}, {"name", "wsclean"}, {"weight", "uniform"},
                     {"niter", "0"},          {"mgain", "1"},      {"threshold", "0"},
                     {"field", "0"},          {"nmiter", "12"}};
  std::string rendered_;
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
      "With WSClean's meaning:\n{}{}{}{}\nFrom 'uvsplat image':\n{}\n"
      "Accepted with a notice, since they only steer WSClean's internals:\n{}\n"
      "Any other option is refused.\n",
      names_in(kept), names_in(for_facets), names_in(reworded), names_in(for_drawing),
      names_in(our_own), names_in(internal));
}

}  // namespace uvsplat::cli
