#include <cmath>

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

BaselineSpan to_span(const Statement& line) {
  const std::vector<double> numbers = numbers_of(line);
  const auto is_antenna = [](double number) {
    return number >= 0 && number < 1e9 && number == std::floor(number);
  };
  if ((numbers.size() != 2 && numbers.size() != 4) || !is_antenna(numbers[0]) ||
      !is_antenna(numbers[1]) || (numbers.size() == 4 && numbers[3] < numbers[2])) {
    reject_input(
        line.place,
        "this is not a baseline; give two antenna numbers from 0, and then either nothing or a "
        "start and a later end, as Modified Julian Dates in seconds");
  }
  BaselineSpan span{static_cast<int>(numbers[0]), static_cast<int>(numbers[1])};
  if (numbers.size() == 4) std::tie(span.start_s, span.end_s) = std::pair(numbers[2], numbers[3]);
  return span;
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
    } else if (kind == "baseline") {
      exclusions.baselines.push_back(to_span(line));
    } else {
      reject_input(line.place,
                   fmt::format("'{}' is unknown; start a line with uv, amplitude or baseline",
                               printable(line.words.front())));
    }
  }
  return exclusions;
}

std::string format_exclusions(const Exclusions& exclusions) {
  std::string text = "uvsplat exclusions 1\n" + format_regions("uv", exclusions.uv) +
                     format_regions("amplitude", exclusions.amplitude);
  for (const BaselineSpan& span : exclusions.baselines) {
    text += fmt::format("baseline {} {}", span.antenna1, span.antenna2);
    text += std::isinf(span.start_s) ? "\n" : fmt::format(" {} {}\n", span.start_s, span.end_s);
  }
  return text;
}

}  // namespace uvsplat
