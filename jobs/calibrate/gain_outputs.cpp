#include "jobs/calibrate/gain_outputs.hpp"

#include <algorithm>
#include <memory>

#include <fmt/core.h>

#include "engine/core/text.hpp"
#include "engine/formats/datasets/calibrated_copy.hpp"
#include "engine/formats/datasets/input_gains.hpp"
#include "engine/formats/output_file.hpp"
#include "engine/sky/simulator/writers.hpp"
#include "jobs/calibrate/gain_picture.hpp"
#include "jobs/image/output_checks.hpp"
#include "jobs/image/output_names.hpp"

namespace uvsplat {
namespace {

namespace fs = std::filesystem;

bool has_circular_feeds(const DataOptions& options) {
  const auto dataset = open_dataset(options.inputs.front());
  RowBlock first;
  dataset->read_rows(0, 1, first);
  return dataset->setup(first.setup.front()).correlations.front().find_first_of("RL") == 0;
}

bool lies_within(const fs::path& inner, const fs::path& outer) {
  const fs::path whole = resolved(outer);
  return std::ranges::mismatch(whole, resolved(inner)).in1 == whole.end();
}

}  // namespace

std::vector<fs::path> gain_files(const ImagingOptions& options) {
  const std::string prefix = OutputNames(options).prefix();
  return {prefix + "-gains.h5", prefix + "-gains.png"};
}

GainAxes finish_axes(AxesSurvey& survey, VisibilitySource& source, const DataOptions& options) {
  std::set<double> scan_starts_s;
  for (const fs::path& input : options.inputs) {
    for (const double time_s : open_dataset(input)->scan_starts_s()) scan_starts_s.insert(time_s);
  }
  return survey.finish(source.numbering(), source.stations(), scan_starts_s);
}

SolvedGains::SolvedGains(Calibration solved, const Observation& seen, const DataOptions& options)
    : calibration(std::move(solved)),
      observation(seen),
      solutions(std::make_shared<GainSolutions>(to_solutions(
          calibration.gains, calibration.axes, load_gains(options.selection.gains)))) {}

void write_gains(const SolvedGains& gains, const ImagingOptions& options,
                 const RunContext& context) {
  const StageTimer timer(context, "write");
  const std::vector<fs::path> files = gain_files(options);
  write_h5parm(files[0], *gains.solutions,
               {gains.calibration.axes.antennas, gains.observation.phase_centre,
                has_circular_feeds(options.data)});
  write_text_file(files[1],
                  encode_gains_png(*gains.solutions, gains.calibration, gains.observation));
}

void check_calibrated_copy(const ImagingOptions& options, const std::vector<fs::path>& outputs) {
  const fs::path& copy = options.calibration.calibrated;
  if (copy.empty()) return;
  require(options.data.inputs.size() == 1,
          "--save-calibrated names one file, and there are several inputs; solve first, and then "
          "save each with --gains");
  std::vector<fs::path> others = files_read(options);
  others.insert(others.end(), outputs.begin(), outputs.end());
  for (const fs::path& other : others) {
    require(!lies_within(copy, other) && !lies_within(other, copy),
            fmt::format("--save-calibrated {} would change {}; choose another name", copy.string(),
                        other.string()));
  }
  check_copyable(options.data.inputs.front(),
                 "leave out --save-calibrated and apply the gains file with --gains");
  const bool from_set = is_measurement_set(options.data.inputs.front());
  const std::string extension = lower_case(resolved(copy).extension().string());
  require(from_set ? extension != ".uvfits" && extension != ".uvf" && extension != ".fits"
                   : extension != ".ms",
          fmt::format("--save-calibrated keeps the input's format, so end its name in {}",
                      from_set ? ".ms" : ".uvfits"));
  check_replacement(copy, options.calibration.overwrite);
  check_writable(copy, from_set ? OutputKind::directory : OutputKind::file);
}

void save_calibrated_copy(const ImagingOptions& options, const RunContext& context) {
  const StageTimer timer(context, "write");
  const Selection& selection = options.data.selection;
  Input input(options.data.inputs.front(), {.data_column = selection.data_column}, context);
  const std::shared_ptr<const GainLookup> gains = gains_for(input, load_gains(selection.gains), {});
  const auto write =
      is_measurement_set(input.path()) ? write_calibrated_set : write_calibrated_uvfits;
  if (const std::uint64_t flagged = write(input, *gains, options.calibration.calibrated, context);
      flagged > 0)
    context.notice(fmt::format("{} values have no gain solution, and are flagged in {}", flagged,
                               options.calibration.calibrated.string()));
}

}  // namespace uvsplat
