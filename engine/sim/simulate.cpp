#include "engine/sim/simulate.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "engine/io/output_file.hpp"
#include "engine/sim/writers.hpp"

namespace uvsplat {
namespace {

namespace fs = std::filesystem;

struct Format {
  std::string_view name;
  OutputKind kind;
  double bytes_per_row;  ///< Besides the samples.
  decltype(&write_uvfits) write;
};

constexpr Format uvfits{"uvfits", OutputKind::file, 44, write_uvfits};
#ifdef UVSPLAT_MEASUREMENT_SETS
constexpr Format measurement_set{"ms", OutputKind::directory, 80, write_measurement_set};
#else
constexpr Format measurement_set{"ms", OutputKind::directory, 80, nullptr};
#endif

std::string format_from_name(const fs::path& path) {
  const fs::path named = path.has_filename() ? path : path.parent_path();
  const std::string extension = lower_case(named.extension().string());
  if (extension == ".ms") return "ms";
  if (extension == ".uvfits" || extension == ".uvf" || extension == ".fits") return "uvfits";
  throw UsageError(fmt::format(
      "the name '{}' does not tell the format; end it in .ms or .uvfits, or give --format",
      path.string()));
}

Format choose_format(const fs::path& path, const std::string& asked) {
  const std::string name = asked.empty() ? format_from_name(path) : lower_case(asked);
  if (name != uvfits.name && name != measurement_set.name) {
    throw UsageError(
        fmt::format("--format '{}' is unknown; choose ms or uvfits", printable(asked)));
  }
  const Format format = name == uvfits.name ? uvfits : measurement_set;
  if (format.write == nullptr) {
    throw UsageError("this build cannot write Measurement Sets; use --format uvfits");
  }
  return format;
}

bool is_measurement_set(const fs::path& path) {
  std::string type;
  std::getline(std::ifstream(path / "table.info"), type);
  std::error_code ignored;
  return type == "Type = Measurement Set" && fs::exists(path / "table.dat", ignored);
}

void check_replacement(const fs::path& path, const SimulationOptions& options) {
  std::error_code ignored;
  // "out.ms/" must not hide a file named out.ms.
  if (!fs::exists(path.has_filename() ? path : path.parent_path(), ignored)) return;
  if (fs::is_directory(path, ignored) && !is_measurement_set(path)) {
    throw UsageError(
        fmt::format("{} is a directory but not a Measurement Set, so even --overwrite "
                    "does not replace it; choose another name",
                    path.string()));
  }
  if (fs::equivalent(path, options.sky, ignored) || fs::equivalent(path, options.array, ignored)) {
    throw UsageError(fmt::format("{} is also the --sky or --array file; choose another output name",
                                 path.string()));
  }
  if (!options.overwrite) {
    throw UsageError(fmt::format("{} exists; add --overwrite to replace it, or choose another name",
                                 path.string()));
  }
}

void check_disk_space(const fs::path& path, const Format& format, const Simulation& simulation) {
  const double bytes_per_sample = simulation.correlations * double{sizeof(Complex) + sizeof(float)};
  const double needed = static_cast<double>(simulation.rows()) *
                        (format.bytes_per_row + bytes_per_sample * simulation.band.channels);
  std::error_code error;
  const fs::path absolute = fs::absolute(path.has_filename() ? path : path.parent_path());
  const auto available = static_cast<double>(fs::space(absolute.parent_path(), error).available);
  if (error || needed <= available) return;
  throw ResourceError(fmt::format(
      "{} needs {}, and the disk has {} free; write elsewhere, or lower --times or --channels",
      path.string(), format_bytes(needed), format_bytes(available)));
}

SimulationSummary start_summary(const Simulation& simulation, const Format& format) {
  SimulationSummary summary{.format = std::string(format.name),
                            .observation = simulation.observation(),
                            .antennas = simulation.array.antennas.size(),
                            .components = simulation.sky.components.size(),
                            .times = simulation.times,
                            .channels = simulation.band.channels,
                            .rows = simulation.rows()};
  const double centre_hz = simulation.band.centre_hz;
  for (const SkyComponent& source : simulation.sky.components) {
    summary.total_flux_jy += source.flux_at(centre_hz, centre_hz);
  }
  return summary;
}

void count_rows(const SimulatedRows& rows, SimulationSummary& summary) {
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (rows.flagged[row]) {
      ++summary.flagged_rows;
      continue;
    }
    summary.samples += summary.channels;
    summary.longest_baseline_m =
        std::max(summary.longest_baseline_m, std::hypot(rows.uvw_m[row].u, rows.uvw_m[row].v));
  }
}

}  // namespace

SimulationSummary write_simulation(const fs::path& path, const SimulationOptions& options,
                                   const RunContext& context) {
  const Format format = choose_format(path, options.format);
  check_replacement(path, options);
  const Simulation simulation = plan_simulation(options, context);
  check_writable(path, format.kind);
  check_disk_space(path, format, simulation);

  SimulationSummary summary = start_summary(simulation, format);
  Synthesis synthesis(simulation);
  format.write(path, simulation, [&] {
    context.progress("simulating", synthesis.fraction_done());
    std::optional<SimulatedRows> rows = synthesis.next();
    if (rows) count_rows(*rows, summary);
    return rows;
  });
  summary.image_noise_jy =
      simulation.noise_jy / std::sqrt(hand_count * static_cast<double>(summary.samples));
  if (summary.flagged_rows > 0) {
    context.notice(fmt::format("{} of {} rows are flagged, because the field is below the horizon",
                               summary.flagged_rows, summary.rows));
  }
  return summary;
}

}  // namespace uvsplat
