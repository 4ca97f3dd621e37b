#include "cli/search.hpp"

#include <fmt/format.h>

#include "engine/core/celestial.hpp"
#include "engine/core/frames.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/output_file.hpp"
#include "jobs/image/output_checks.hpp"
#include "jobs/options/imaging_flags.hpp"

namespace uvsplat::cli {
namespace {

/// Nothing for a direction that is in J2000 already.
std::string j2000_keys(const SkyDirection& direction) {
  if (same_frame(direction, {})) return {};
  const SkyDirection at = in_j2000(direction);
  return fmt::format(R"(, "j2000_ra_deg": {:.10f}, "j2000_dec_deg": {:.10f})",
                     at.ra_rad / degree_rad, at.dec_rad / degree_rad);
}

class Printer final : public SearchListener {
 public:
  Printer(Console& console, SearchListener* also) : console_(console), also_(also) {}

  void found(const Candidate& candidate) override {
    console_.result(fmt::format(
        R"({{"time_s": {:.7f}, "mjd": {:.11f}, "dm": {:.4f}, "width_s": {:.6g}, "snr": {:.2f}, )"
        R"("l": {:.9g}, "m": {:.9g}, "ra_deg": {:.10f}, "dec_deg": {:.10f}{}}})"
        "\n",
        candidate.time_s, candidate.mjd, candidate.dm, candidate.width_s, candidate.snr,
        candidate.l, candidate.m, candidate.direction.ra_rad / degree_rad,
        candidate.direction.dec_rad / degree_rad, j2000_keys(candidate.direction)));
    if (also_ != nullptr) also_->found(candidate);
  }

  void searched(const SearchedStep& step, const SearchReport& so_far) override {
    if (also_ != nullptr) also_->searched(step, so_far);
  }

 private:
  Console& console_;
  SearchListener* also_;
};

void set_dms(SearchOptions& options, std::string_view text) {
  const std::size_t colon = text.find(':');
  options.min_dm = to_number(text.substr(0, colon));
  options.max_dm =
      colon == std::string_view::npos ? options.min_dm : to_number(text.substr(colon + 1));
}

std::string summary_of(const SearchReport& report) {
  const auto percent = [&](std::uint64_t count) {
    return 100 * static_cast<double>(count) / static_cast<double>(report.samples);
  };
  return std::string(trimmed(
      summary_line("Stream", "{} in {} integrations, {} of them missing or flagged",
                   format_duration(report.stream_s()), report.integrations,
                   report.missing_integrations) +
      summary_line("Rejected", "{:.2g} % in channels, {:.2g} % in baselines, {} narrow-band events",
                   percent(report.in_rejected_channels), percent(report.in_rejected_baselines),
                   report.narrow_band_events) +
      summary_line("Candidates", std::to_string(report.candidates)) +
      summary_line("Speed", "{:.3g} times real time; {} images, at {:.0f} a second",
                   report.real_time_factor(), report.images,
                   static_cast<double>(report.images) / report.imaging_seconds)));
}

std::string json_of(const SearchReport& report) {
  std::vector<std::string> lines;
  const auto add = [&](std::string_view key, const auto& value) {
    lines.push_back(fmt::format("  \"{}\": {}", key, value));
  };
  const SearchPlan& plan = report.plan;
  add("gridder", fmt::format("\"{}\"", plan.gridder));
  add("size", plan.size);
  add("scale_rad", plan.scale_rad);
  add("dm_trials", fmt::format("[{}]", fmt::join(plan.dms, ", ")));
  add("max_width", plan.max_width);
  add("integration_s", plan.step_s);
  add("ring_integrations", plan.ring_integrations);
  add("integrations", report.integrations);
  add("missing_integrations", report.missing_integrations);
  add("samples", report.samples);
  add("samples_in_rejected_channels", report.in_rejected_channels);
  add("samples_in_rejected_baselines", report.in_rejected_baselines);
  add("narrow_band_events", report.narrow_band_events);
  add("candidates", report.candidates);
  add("images", report.images);
  add("imaging_seconds", report.imaging_seconds);
  add("seconds", report.seconds);
  add("real_time_factor", report.real_time_factor());
  return fmt::format("{{\n{}\n}}\n", fmt::join(lines, ",\n"));
}

}  // namespace

std::vector<FlagGroup> SearchRequest::groups() {
  return {
      {"Search",
       {{"size", "N", "The images' side, in pixels (default: 1024)",
         store(options.size, to_integer)},
        {"scale", "ANGLE", "A pixel's size, such as 15asec (default: from the data)",
         store(options.scale_rad, to_positive_angle)},
        {"dm", "LOW:HIGH", "Dispersion measures, in pc/cm^3 (default: 0:500)",
         [this](const std::string& text) { set_dms(options, text); }},
        {"sigma", "RATIO", "The minimum signal-to-noise ratio of a candidate (default: 8)",
         store(options.sigma, to_number)},
        {"max-width", "N", "Try pulses of 1, 2, 4, ... up to N integrations (default: 8)",
         store(options.max_width, to_integer)}}},
      {"Triggers",
       {{"name", "PREFIX", "Of each candidate's files (default: the input's name)",
         store(options.prefix)},
        {"no-save", "", "Print the candidates, and save no files for them", turn_on(no_save)},
        {"report", "FILE", "Write the trials, the counts and the speed as JSON", store(report)}}},
      {"Gridding",
       {{"gridder", "NAME", "cpu, raster, or auto: raster on a GPU, and otherwise cpu (default)",
         store(options.gridder, lower_case)},
        device_flag(options.device.selector),
        threads_flag(options.threads)}},
      {"Display",
       {{"quiet", "", "Show no notices and no progress", turn_on(quiet)},
        {"view", "", "Show the stream, the DM-time plane and the candidates", turn_on(view)},
        {"screenshot", "FILE", "Save that window as PNG once the search ends, and exit",
         store(screenshot)}}}};
}

void SearchRequest::settle(const Invocation& invocation) {
  options.command_line = invocation.command_line;
  options.device = with_environment(options.device);
  if (options.prefix.empty() && !invocation.arguments.empty())
    options.prefix = default_prefix(invocation.arguments.front());
  if (no_save) options.prefix.clear();
  check_search_options(options);
  if (!report.empty()) check_writable(report);
}

void SearchRequest::print_search(VisibilitySource& source, Console& console,
                                 SearchListener* also) const {
  Printer printer(console, also);
  const SearchReport result = run_search(source, options, printer, console.context());
  if (!report.empty()) write_text_file(report, json_of(result));
  console.notice(summary_of(result));
}

}  // namespace uvsplat::cli
