#include "jobs/options/calibration_options.hpp"

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "jobs/options/values.hpp"

namespace uvsplat {
namespace {

Access schedule_access(CalibrationOptions& options) {
  const auto parse = [&options](const std::string& text) {
    options.automatic = lower_case(trimmed(text)) == "auto";
    options.schedule = options.automatic ? std::vector<Solve>() : parse_schedule(text);
  };
  const auto print = [&options]() -> std::optional<std::string> {
    if (!options.solves()) return {};
    return options.automatic ? "auto" : format_schedule(options.schedule);
  };
  return {parse, print};
}

}  // namespace

FlagGroup calibration_flags(CalibrationOptions& options) {
  return {
      "Self-calibration",
      {{"selfcal", "SCHEDULE",
        "auto, or rounds such as p:5min,p:int,ap:30min: phases, or amplitudes\ntoo, for each time, "
        "int, scan or all",
        schedule_access(options)},
       {"combine", "WHAT",
        "What shares a solution: windows, hands, windows,hands or none\n(default: none, or what "
        "auto finds best)",
        store(options.combined, parse_combination, format_combination)},
       {"solve-minuv-l", "LENGTH", "The shortest baseline to solve from, in wavelengths",
        store(options.uv_range.min, to_number, number_text)},
       {"solve-maxuv-l", "LENGTH", "The longest baseline to solve from, in wavelengths",
        store(options.uv_range.max, to_number, number_text)},
       {"refant", "NAME|N", "The antenna whose phase is zero (default: that with most solutions)",
        store(options.reference)},
       {"min-snr", "RATIO", "Flag solutions that are fainter than this (default: 3)",
        store(options.min_snr, to_number, number_text)},
       {"save-calibrated", "FILE", "Write the calibrated data as a new file of the input's format",
        store(options.calibrated)},
       {"overwrite", "", "Let that replace an older one", turn_on(options.overwrite)}}};
}

void validate(const CalibrationOptions& options, bool has_gains) {
  require(options.uv_range.min >= 0 && options.uv_range.min < options.uv_range.max,
          "--solve-minuv-l must be at least 0, and less than --solve-maxuv-l");
  require(options.min_snr >= 0, "--min-snr must be 0 or more, such as 3");
  const CalibrationOptions idle{.calibrated = options.calibrated, .overwrite = options.overwrite};
  require(options.solves() || options == idle,
          "--combine, --refant, --min-snr and the uv range to solve from are for --selfcal; add "
          "--selfcal auto, or leave them out");
  require(options.calibrated.empty() || options.solves() || has_gains,
          "--save-calibrated needs gains; add --selfcal or --gains");
  require(!options.overwrite || !options.calibrated.empty(),
          "--overwrite is for --save-calibrated; images replace older ones without it");
}

}  // namespace uvsplat
