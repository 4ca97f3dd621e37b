#include "api/region_file.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <fstream>
#include <span>

#include <fmt/core.h>

#include "engine/core/celestial.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/core/text_file.hpp"
#include "engine/core/units.hpp"

namespace uvsplat {
namespace {

using Words = std::span<const std::string>;

constexpr std::string_view pixel_frames = " image physical ";
constexpr std::string_view sky_frames = " fk5 j2000 icrs fk4 b1950 ";
constexpr std::string_view other_frames = " galactic ecliptic linear amplifier detector ";
constexpr std::string_view shapes = " circle ellipse box polygon annulus point ";
/// These enclose nothing.
constexpr std::string_view ignored =
    " global text line vector ruler compass projection segment composite ";

bool is_among(std::string_view word, std::string_view list) {
  return list.find(fmt::format(" {} ", word)) != std::string_view::npos;
}

std::vector<std::string> words_of(std::string_view text) {
  constexpr std::string_view gaps = " \t,;()|";
  std::vector<std::string> words;
  for (std::size_t start = text.find_first_not_of(gaps); start != text.npos;) {
    const std::size_t end = text.find_first_of(gaps, start);
    words.emplace_back(text.substr(start, end - start));
    start = text.find_first_not_of(gaps, end);
  }
  return words;
}

bool starts_with_digits(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t+-.");
  return first != text.npos && text[first] >= '0' && text[first] <= '9';
}

/// A title or a row of headings, which cannot be a mistyped frame or shape.
bool is_title(std::string_view line) {
  const std::vector<std::string> words = words_of(lower_case(line));
  const auto is_frame = [](const std::string& word) {
    return is_among(word, sky_frames) || is_among(word, other_frames);
  };
  const auto is_shape = [](const std::string& word) { return is_among(word, shapes); };
  if (words.empty() || is_shape(words[0]) || words[0].starts_with("fk") ||
      words[0].starts_with("wcs") || std::ranges::any_of(words, is_frame))
    return false;
  if (words.size() == 1) return words[0].starts_with("region") || words[0].starts_with("mask");
  const bool few_numbers = std::ranges::count_if(words, starts_with_digits) < 2;
  if (is_among(words[0], pixel_frames))
    return few_numbers && words.size() > 2 && !is_shape(words[1]);
  return few_numbers || (!starts_with_digits(words[1]) && line.find('(') == line.npos &&
                         std::ranges::none_of(words, is_shape));
}

/// The parts of a line between semicolons, less the labels, which may hold anything. A semicolon
/// before a number only parts a shape's values.
std::vector<std::string> commands_of(std::string_view line) {
  std::vector<std::string> commands(1);
  char closing = 0;
  char previous = 0;
  bool in_remark = false;
  std::string_view rest = line;
  for (const char letter : lower_case(line)) {
    rest.remove_prefix(1);
    if (closing != 0) {
      if (letter == closing) closing = 0;
    } else if (letter == '{') {
      closing = '}';
    } else if (previous == '=' && (letter == '"' || letter == '\'')) {
      closing = letter;
    } else if (letter == ';' && (in_remark || !starts_with_digits(rest))) {
      commands.emplace_back();
    } else {
      in_remark = in_remark || letter == '#';
      commands.back() += letter;
    }
    previous = letter;
  }
  return commands;
}

bool may_have_decimal_comma(std::string_view command) {
  if (command.find(',') == command.npos) return false;
  if (command.find(';') != command.npos) return true;
  // Tabs that stand beside commas, or after the shape's name, only space the values out.
  const auto between_digits = [&](char mark) {
    for (std::size_t at = 1; at + 1 < command.size(); ++at) {
      if (command[at] == mark && starts_with_digits(command.substr(at - 1, 1)) &&
          starts_with_digits(command.substr(at + 1)))
        return true;
    }
    return false;
  };
  return between_digits(',') && between_digits('\t');
}

/// A number, bare or with one of DS9's units.
std::optional<RegionValue> with_unit(std::string_view word, bool bare_is_pixels) {
  if (const auto number = parse_number(word))
    return RegionValue{*number * (bare_is_pixels ? 1 : degree_rad), bare_is_pixels};
  constexpr std::string_view units = "\"'drpi";
  constexpr std::array sizes{arcsec_rad, 60 * arcsec_rad, degree_rad, 1.0, 1.0, 1.0};
  const std::size_t unit = units.find(word.back());
  const auto number = parse_number(word.substr(0, word.size() - 1));
  if (unit == units.npos || !number) return {};
  return RegionValue{*number * sizes.at(unit), word.ends_with('p') || word.ends_with('i')};
}

class RegionReader {
 public:
  void read_line(std::string_view line, const std::string& place) {
    if (trimmed(line).starts_with('#') || (regions.empty() && is_title(line))) return;
    bool in_comment = false;
    for (const std::string& command : commands_of(line)) {
      const std::size_t hash = std::min(command.find('#'), command.size());
      const std::vector<std::string> properties = words_of(command.substr(hash));
      const std::string_view text = trimmed(std::string_view(command).substr(0, hash));
      const std::size_t signs = text.starts_with('-') || text.starts_with('+') ? 1 : 0;
      const std::vector<std::string> words = words_of(text.substr(signs));
      // A semicolon ends a shape's properties, but may also be part of a remark.
      if (!words.empty() && (!in_comment || is_command(words))) {
        if (may_have_decimal_comma(text)) {
          throw UsageError(
              "beside semicolons or tabs, a comma could be a decimal mark; write decimal points, "
              "and part the values with commas");
        }
        const bool excludes =
            text.starts_with('-') || std::ranges::count(properties, "include=0") > 0;
        read_command(words, {.place = place, .excludes = excludes});
      }
      in_comment = in_comment || hash < command.size();
    }
  }

  std::vector<Region> regions;

 private:
  static bool is_command(Words words) {
    if (words.size() > 1)
      return is_among(words[0], shapes) &&
             words[1].find_first_of("0123456789") != std::string::npos;
    return is_among(words[0], pixel_frames) || is_among(words[0], sky_frames) ||
           is_among(words[0], other_frames);
  }

  bool in_pixels() const { return is_among(frame_, pixel_frames); }

  void read_command(Words words, Region region) {
    if (is_among(words[0], other_frames) || words[0].starts_with("wcs")) {
      throw UsageError(
          fmt::format("the {} frame is not supported; save the regions in fk5, icrs or image",
                      printable(words[0])));
    }
    if (is_among(words[0], pixel_frames) || is_among(words[0], sky_frames)) {
      frame_ = words[0];
      words = words.subspan(1);
    }
    if (words.empty() || is_among(words[0], ignored)) return;
    if (words.size() > 1 && words[1] == "point") words = words.subspan(1);
    if (!is_among(words[0], shapes)) {
      throw UsageError(fmt::format(
          "'{}' is not a DS9 shape that can mask; use circle, ellipse, box, polygon, annulus "
          "and point, put # before a remark, or give a FITS image",
          printable(words[0].substr(0, 40))));
    }
    region.frame_name = frame_;
    if (frame_ == "fk4" || frame_ == "b1950") region.frame = {0, 0, "FK4", 1950};
    read_shape(words[0], words.subspan(1), region);
    regions.push_back(std::move(region));
  }

  void read_shape(std::string_view name, Words values, Region& region) const {
    const auto require = [&](bool counts_fit, std::string_view wanted) {
      if (counts_fit) return;
      throw UsageError(fmt::format("this {} has {} values; give {}", name, values.size(), wanted));
    };
    const std::size_t count = values.size();
    if (name == "polygon") {
      require(count >= 6 && count % 2 == 0, "x and y of three or more corners");
      region.shape = Region::Shape::polygon;
      for (std::size_t i = 0; i < count; i += 2)
        region.positions.push_back(position(values[i], values[i + 1]));
      return;
    }
    if (name == "point") {
      require(count == 2, "x and y");
    } else if (name == "circle" || name == "annulus") {
      require(name == "circle" ? count == 3 : count >= 4,
              name == "circle" ? "x, y and a radius" : "x, y and two radii");
      region.shape = Region::Shape::ellipse;
      region.outer = radii(values.back(), values.back(), 1);
      if (count > 3) region.inner = radii(values[2], values[2], 1);
    } else {
      require(count >= 4, "x, y, two sizes and an angle");
      region.shape = name == "box" ? Region::Shape::box : Region::Shape::ellipse;
      const double share = name == "box" ? 0.5 : 1;
      const std::size_t last_pair = count / 2 * 2 - 2;
      region.outer = radii(values[last_pair], values[last_pair + 1], share);
      if (last_pair > 2) region.inner = radii(values[2], values[3], share);
      if (count % 2 == 1) region.angle_rad = angle_rad(values.back());
    }
    region.positions = {position(values[0], values[1])};
  }

  RegionPosition position(const std::string& first, const std::string& second) const {
    const RegionPosition position{coordinate(first, parse_right_ascension_rad),
                                  coordinate(second, parse_declination_rad)};
    if (position.first.in_pixels != position.second.in_pixels ||
        (in_pixels() && !position.first.in_pixels)) {
      throw UsageError(
          fmt::format("'{}, {}' is not a position in the {} frame; name its frame, such as fk5 or "
                      "image, on a line before it",
                      printable(first), printable(second), frame_));
    }
    if (!position.second.in_pixels && std::abs(position.second.number) > pi / 2 + 1e-12) {
      throw UsageError(fmt::format(
          "the declination {} is beyond the pole; for pixels, put 'image' on a line before it",
          printable(second)));
    }
    return position;
  }

  RegionValue coordinate(const std::string& word, double (*parse_rad)(std::string_view)) const {
    if (const auto value = with_unit(word, in_pixels())) return *value;
    if (in_pixels() && word.find_first_of(":hm") == std::string::npos)
      throw UsageError(
          fmt::format("'{}' is not a pixel coordinate such as 128.5", printable(word)));
    return {parse_rad(word), false};
  }

  Region::Radii radii(const std::string& x, const std::string& y, double share) const {
    const auto length = [&](const std::string& word) {
      const auto value = with_unit(word, in_pixels());
      if (value && value->number >= 0) return RegionValue{share * value->number, value->in_pixels};
      throw UsageError(
          fmt::format("'{}' is not a size such as 2.5\", 1', 0.1d or 8p", printable(word)));
    };
    return {length(x), length(y)};
  }

  static double angle_rad(const std::string& word) {
    if (const auto value = with_unit(word, false); value && !value->in_pixels) return value->number;
    throw UsageError(fmt::format("'{}' is not an angle in degrees, such as 30", printable(word)));
  }

  std::string frame_ = "physical";
};

}  // namespace

bool is_region_file(const std::filesystem::path& path) {
  std::error_code error;
  // A pipe can be read only once, and FITS not from one.
  if (std::filesystem::is_fifo(path, error)) return true;
  std::string start(512, '\0');
  std::ifstream file(path, std::ios::binary);
  file.read(start.data(), std::ssize(start));
  start.resize(file.gcount());
  if (start.empty()) return file.eof();
  if (start.starts_with("SIMPLE")) return false;
  return std::ranges::all_of(decode_lines(start), [](const std::string& line) {
    return std::ranges::none_of(
        line, [](unsigned char letter) { return letter < ' ' && std::isspace(letter) == 0; });
  });
}

std::vector<Region> read_regions(const std::filesystem::path& path) {
  RegionReader reader;
  int number = 0;
  for (const std::string& line : decode_lines(read_text_file(path))) {
    const std::string place = fmt::format("{}, line {}", path.string(), ++number);
    if (line.starts_with("#CRTF"))
      throw InputError(
          fmt::format("{}: these are CASA's regions; export them in DS9's format", place));
    try {
      reader.read_line(line, place);
    } catch (const UsageError& error) {
      throw InputError(fmt::format("{}: {}", place, error.what()));
    }
  }
  if (reader.regions.empty()) {
    throw InputError(fmt::format(
        "{}: it has no region; add a line such as 'image; circle(128, 128, 10)'", path.string()));
  }
  return std::move(reader.regions);
}

}  // namespace uvsplat
