#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

#include <fmt/core.h>

#include "engine/core/text.hpp"
#include "engine/formats/input_file.hpp"
#include "engine/formats/text/text_file.hpp"
#include "engine/samples/exclusions.hpp"

namespace uvsplat {
namespace {

std::vector<double> numbers_of(const Statement& line) {
  std::vector<double> numbers;
  for (const std::string& word : std::span(line.words).subspan(1)) {
    const auto number = parse_number(word);
    if (!number) {
      reject_input(line.place,
                   fmt::format("'{}' is not a number; write one such as 1.5e6, with no unit",
                               printable(word)));
    }
    numbers.push_back(*number);
  }
  return numbers;
}

Polygon to_polygon(const Statement& line) {
  const std::vector<double> numbers = numbers_of(line);
  if (numbers.size() < 6 || numbers.size() % 2 != 0) {
    reject_input(line.place,
                 fmt::format("a region has {} numbers; give two for each of at least three corners",
                             numbers.size()));
  }
  std::vector<Point> corners;
  for (std::size_t i = 0; i < numbers.size(); i += 2)
    corners.push_back({numbers[i], numbers[i + 1]});
  return Polygon(std::move(corners));
}

/// The line names so many antennas, and then perhaps times, and then perhaps frequencies.
BaselineSpan to_span(const Statement& line, std::size_t antennas) {
  const std::vector<double> numbers = numbers_of(line);
  const auto is_antenna = [](double number) {
    return number >= 0 && number < 1e9 && number == std::floor(number);
  };
  const std::size_t ends = numbers.size() - std::min(antennas, numbers.size());
  bool sound = numbers.size() >= std::max<std::size_t>(antennas, 1) && ends % 2 == 0 && ends <= 4 &&
               std::ranges::all_of(std::span(numbers).first(antennas), is_antenna);
  for (std::size_t i = antennas; sound && i < numbers.size(); i += 2)
    sound = numbers[i] <= numbers[i + 1];
  if (!sound) {
    reject_input(line.place,
                 fmt::format("this is not {} a start and a later end, as Modified Julian Dates in "
                             "seconds, and then perhaps a lower and a higher frequency in hertz",
                             std::array{"a stretch of time; give",
                                        "an antenna; give its number from 0, then perhaps",
                                        "a baseline; give two antenna numbers from 0, then perhaps"}
                                 .at(antennas)));
  }
  BaselineSpan span;
  if (antennas >= 1) span.antenna1 = static_cast<int>(numbers[0]);
  if (antennas == 2) span.antenna2 = static_cast<int>(numbers[1]);
  const double* const end = numbers.data() + antennas;
  if (ends >= 2) std::tie(span.start_s, span.end_s) = std::tie(end[0], end[1]);
  if (ends == 4) std::tie(span.low_hz, span.high_hz) = std::tie(end[2], end[3]);
  return span;
}

constexpr std::array<std::string_view, 3> span_kinds{"time", "antenna", "baseline"};

std::string format_spans(const std::vector<BaselineSpan>& spans) {
  std::string text;
  for (const BaselineSpan& span : spans) {
    std::vector antennas{span.antenna1, span.antenna2};
    std::erase(antennas, any_antenna);
    text += span_kinds.at(antennas.size());
    for (const int antenna : antennas) text += fmt::format(" {}", antenna);
    if (std::isfinite(span.start_s)) text += fmt::format(" {} {}", span.start_s, span.end_s);
    if (std::isfinite(span.high_hz)) text += fmt::format(" {} {}", span.low_hz, span.high_hz);
    text += '\n';
  }
  return text;
}

std::string format_regions(std::string_view kind, const std::vector<Polygon>& regions) {
  std::string text;
  for (const Polygon& region : regions) {
    text += kind;
    for (const auto [x, y] : region.corners()) text += fmt::format(" {},{}", x, y);
    text += '\n';
  }
  return text;
}

}  // namespace

Exclusions read_exclusions(const std::filesystem::path& path) {
  Exclusions exclusions;
  for (const Statement& line : read_statements(path, "exclusions")) {
    const std::string kind = lower_case(line.words.front());
    if (kind == "uv") {
      exclusions.uv.push_back(to_polygon(line));
    } else if (kind == "amplitude") {
      exclusions.amplitude.push_back(to_polygon(line));
    } else if (const auto* named = std::ranges::find(span_kinds, kind); named != span_kinds.end()) {
      exclusions.baselines.push_back(to_span(line, named - span_kinds.begin()));
    } else {
      reject_input(
          line.place,
          fmt::format("'{}' is unknown; start a line with uv, amplitude, baseline, antenna or time",
                      printable(line.words.front())));
    }
  }
  return exclusions;
}

std::string format_exclusions(const Exclusions& exclusions) {
  std::string text = "uvsplat exclusions 1\n" + format_regions("uv", exclusions.uv) +
                     format_regions("amplitude", exclusions.amplitude) +
                     format_spans(exclusions.baselines);
  for (const SpanList& selection : exclusions.selections) text += format_spans(*selection);
  return text;
}

}  // namespace uvsplat
