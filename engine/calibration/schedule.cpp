#include "engine/calibration/schedule.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"

namespace uvsplat {
namespace {

using IntervalKind = SolutionInterval::Kind;

constexpr std::size_t max_scheduled_rounds = 100;
/// In the order of the kinds.
constexpr std::array<std::string_view, 4> interval_names{"int", "", "scan", "all"};

SolutionInterval parse_interval(std::string_view text) {
  const auto* named = std::ranges::find(interval_names, lower_case(text));
  if (named != interval_names.end() && !text.empty())
    return {static_cast<IntervalKind>(named - interval_names.begin())};
  try {
    if (const double seconds = parse_duration_s(text); seconds > 0)
      return {IntervalKind::time, seconds};
  } catch (const UsageError&) {  // NOLINT(bugprone-empty-catch): the message below says more.
  }
  throw UsageError(fmt::format(
      "'{}' is not an interval; give int, scan, all, or a time with its unit, such as 5min",
      printable(text)));
}

std::string format_interval(const SolutionInterval& interval) {
  if (interval.kind != IntervalKind::time)
    return std::string(interval_names.at(static_cast<std::size_t>(interval.kind)));
  const bool in_minutes = std::fmod(interval.seconds, 60) == 0;
  return in_minutes ? fmt::format("{}min", interval.seconds / 60)
                    : fmt::format("{}s", interval.seconds);
}

}  // namespace

std::vector<Solve> parse_schedule(std::string_view text) {
  std::vector<std::string> rounds;
  for (const std::string& word : split_words(text, " \t,;")) {
    // A space may follow a colon or a number.
    const bool goes_on = !rounds.empty() && word.find(':') == word.npos &&
                         (rounds.back().ends_with(':') ||
                          std::isdigit(static_cast<unsigned char>(rounds.back().back())) != 0);
    (goes_on ? rounds.back() : rounds.emplace_back()) += word;
  }
  require(!rounds.empty() && rounds.size() <= max_scheduled_rounds,
          fmt::format("give auto, or from 1 to {} rounds, such as p:5min,p:int,ap:30min",
                      max_scheduled_rounds));
  std::vector<Solve> schedule;
  for (const std::string& round : rounds) {
    const std::size_t colon = round.find(':');
    const std::string mode = lower_case(round.substr(0, colon));
    if (colon == round.npos || (mode != "p" && mode != "ap")) {
      throw UsageError(
          fmt::format("'{}' is not a round; give auto alone, or p (phases) or ap (amplitudes too) "
                      "with an interval, such as p:5min,p:int,ap:30min",
                      printable(round)));
    }
    schedule.push_back({mode == "ap", parse_interval(round.substr(colon + 1))});
  }
  return schedule;
}

Combination parse_combination(std::string_view text) {
  Combination combined;
  for (const std::string& word : split_words(lower_case(text), " \t,;")) {
    require(word == "windows" || word == "hands" || word == "none",
            fmt::format("'{}' is unknown; give windows, hands, windows,hands or none",
                        printable(word)));
    combined.windows |= word == "windows";
    combined.hands |= word == "hands";
  }
  return combined;
}

std::string format_schedule(std::span<const Solve> schedule) {
  std::string text;
  for (const Solve& solve : schedule)
    text += fmt::format("{}{}:{}", text.empty() ? "" : ",", solve.amplitudes ? "ap" : "p",
                        format_interval(solve.interval));
  return text;
}

std::string format_combination(Combination combined) {
  if (combined.windows) return combined.hands ? "windows,hands" : "windows";
  return combined.hands ? "hands" : "none";
}

bool covers(const Solve& free, const Solve& other) {
  return free.amplitudes >= other.amplitudes && free.combined.windows <= other.combined.windows &&
         free.combined.hands <= other.combined.hands &&
         std::tie(free.interval.kind, free.interval.seconds) <=
             std::tie(other.interval.kind, other.interval.seconds);
}

std::vector<IndexRange> split_into_intervals(const GainAxes& axes, SolutionInterval interval) {
  const std::vector<double>& times_s = axes.times_s;
  if (interval.kind == IntervalKind::all) return {{0, static_cast<int>(times_s.size())}};
  if (interval.kind == IntervalKind::scan) return axes.scans;
  // The integrations of one interval then add up to its length, as nearly as they can.
  const double span_s = interval.seconds - axes.integration_s / 2;
  std::vector<IndexRange> intervals;
  for (const IndexRange scan : axes.scans) {
    for (int step = scan.begin; step < scan.end; ++step) {
      const double reach_s = times_s[step == scan.begin ? scan.end - 1 : step];
      if (intervals.empty() || reach_s - times_s[intervals.back().begin] >= span_s)
        intervals.push_back({step, step});
      ++intervals.back().end;
    }
  }
  return intervals;
}

std::vector<SolutionInterval> interval_ladder(const GainAxes& axes) {
  std::vector<SolutionInterval> ladder{{IntervalKind::integration}};
  const int longest = std::ranges::max(axes.scans, {}, &IndexRange::size).size();
  for (int steps = 2; 1.5 * steps < longest; steps = steps == 2 ? 4 : 3 * steps) {
    const double seconds = steps * axes.integration_s;
    ladder.push_back(
        {IntervalKind::time, seconds < 10 ? std::round(seconds * 1e3) / 1e3 : std::round(seconds)});
  }
  if (longest > 1 && axes.scans.size() > 1) ladder.push_back({IntervalKind::scan});
  if (axes.times_s.size() > 1) ladder.push_back({IntervalKind::all});
  return ladder;
}

}  // namespace uvsplat
