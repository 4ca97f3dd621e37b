#include "engine/formats/text/region_file.hpp"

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
#include "engine/core/units.hpp"
#include "engine/formats/input_file.hpp"
#include "engine/formats/text/text_file.hpp"

namespace uvsplat {
namespace {

using Words = std::span<const std::string>;

constexpr std::string_view pixel_frames = " image physical ";
constexpr std::string_view sky_frames = " fk5 j2000 icrs fk4 b1950 galactic ecliptic ";
constexpr std::string_view other_frames = " linear amplifier detector ";
constexpr std::string_view shapes =
    " circle ellipse box polygon annulus point panda epanda bpanda ";
/// These enclose nothing.
constexpr std::string_view drawings = " text line vector ruler compass projection segment ";

bool is_among(std::string_view word, std::string_view list) {
  return list.find(fmt::format(" {} ", word)) != std::string_view::npos;
}

std::vector<std::string> words_of(std::string_view text) {
  return split_words(text, " \t,;()|");
}

bool starts_with_digits(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t+-.");
  return first != text.npos && text[first] >= '0' && text[first] <= '9';
}

bool starts_with_word(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t+-!");
  return first != text.npos && std::isalpha(static_cast<unsigned char>(text[first])) != 0;
}

/// What the last include=… among some properties says.
std::optional<bool> excluded_by(std::string_view properties) {
  std::string spaced;
  for (const char letter : properties) {
    if (letter == '#') {
      spaced += ' ';
    } else {
      spaced += letter == '=' ? std::string(" = ") : std::string(1, letter);
    }
  }
  const std::vector<std::string> words = words_of(spaced);
  std::optional<bool> excluded;
  for (std::size_t i = 0; i + 1 < words.size(); ++i) {
    if (words[i] != "include" || words[i + 1] != "=") continue;
    const std::string value = i + 2 < words.size() ? words[i + 2] : "";
    excluded = is_among(value, " 0 no n off false f ");
    if (*excluded || is_among(value, " 1 yes y on true t ")) continue;
    throw UsageError(fmt::format("include is '{}'; write 0 or 1", printable(value)));
  }
  return excluded;
}

SkyDirection sky_frame(std::string_view name) {
  if (name == "fk4" || name == "b1950") return {0, 0, "FK4", 1950};
  if (name == "galactic") return {0, 0, "GALACTIC", std::nullopt};
  return name == "ecliptic" ? SkyDirection{0, 0, "ECLIPTIC", 2000} : SkyDirection{};
}

/// Degrees, minutes and seconds, as DS9 writes any longitude but a right ascension.
double parse_longitude_rad(std::string_view text) {
  const std::size_t mark = text.find_first_of(":d");
  const auto degrees = parse_number(text.substr(0, mark));
  if (mark == text.npos || !degrees || std::abs(*degrees) > 360) {
    throw UsageError(
        fmt::format("'{}' is not a longitude such as 283.78 or 283:46:40", printable(text)));
  }
  const double rest_rad = parse_declination_rad(fmt::format("0{}", text.substr(mark)));
  return *degrees * degree_rad + (text.starts_with('-') ? -rest_rad : rest_rad);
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
  if (words[0] == "global" && line.find('=') != line.npos) return false;
  if (words.size() == 1) return words[0].starts_with("region") || words[0].starts_with("mask");
  const bool few_numbers = std::ranges::count_if(words, starts_with_digits) < 2;
  if (is_among(words[0], pixel_frames))
    return few_numbers && words.size() > 2 && !is_shape(words[1]);
  return few_numbers || (!starts_with_digits(words[1]) && line.find('(') == line.npos &&
                         std::ranges::none_of(words, is_shape));
}

/// The parts of a line between semicolons, less the labels, which may hold anything. A semicolon
/// before a number only parts a shape's values. Bars between two shapes part them too.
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
    } else if ((letter == ';' && (in_remark || !starts_with_digits(rest))) ||
               (letter == '|' && !in_remark && starts_with_word(rest) &&
                commands.back().find("composite") == std::string::npos)) {
      commands.emplace_back();
    } else {
      in_remark = in_remark || letter == '#';
      commands.back() += letter;
    }
    if (letter != ' ') previous = letter;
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

/// Brackets only part the values here, so a spreadsheet's (1.5) for -1.5 would lose its sign.
void refuse_bracketed_number(std::string_view command) {
  for (std::size_t close = 0; (close = command.find(')')) != command.npos;) {
    const std::size_t open = command.rfind('(', close);
    if (open != command.npos && parse_number(command.substr(open + 1, close - open - 1)))
      throw UsageError(
          "a number stands alone in brackets; remove them, and write - if it is negative");
    command.remove_prefix(close + 1);
  }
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

/// The text= among a line's properties: in braces or quotes, or one bare word.
std::string label_of(std::string_view line) {
  const std::string lower = lower_case(line);
  const std::size_t key = lower.find("text", std::min(lower.find('#'), lower.size()));
  if (key == lower.npos) return {};
  std::string_view rest = trimmed(line.substr(key + 4));
  if (!rest.starts_with('=')) return {};
  rest = trimmed(rest.substr(1));
  if (rest.find_first_of("{\"'") != 0)
    return std::string(rest.substr(0, rest.find_first_of(" \t")));
  return std::string(trimmed(rest.substr(1, rest.find(rest[0] == '{' ? '}' : rest[0], 1) - 1)));
}

class RegionReader {
 public:
  explicit RegionReader(std::string frame) : frame_(std::move(frame)) {}

  void read_line(std::string_view line, const std::string& place) {
    if (trimmed(line).starts_with('#')) return read_remark(trimmed(trimmed(line).substr(1)));
    if (regions.empty() && is_title(line)) return;
    bool in_comment = false;
    for (const std::string& command : commands_of(line)) {
      const std::size_t hash = std::min(command.find('#'), command.size());
      const std::string_view text = trimmed(std::string_view(command).substr(0, hash));
      const std::size_t signs = text.find_first_of("+-!") == 0 ? 1 : 0;
      const std::vector<std::string> words = words_of(text.substr(signs));
      // A semicolon ends a shape's properties, but may also be part of a remark.
      if (!words.empty() && words[0] == "global") {
        all_excluded_ = excluded_by(command).value_or(all_excluded_);
      } else if (words.empty() || words[0] == "composite") {
        read_remark(trimmed(std::string_view(command).substr(
            words.empty() ? std::min(hash + 1, command.size()) : 0)));
      } else if (!in_comment || is_command(words)) {
        if (may_have_decimal_comma(text)) {
          throw UsageError(
              "beside semicolons or tabs, a comma could be a decimal mark; write decimal points, "
              "and part the values with commas");
        }
        refuse_bracketed_number(text);
        const bool by_default = signs == 0 && composite_excluded_.value_or(all_excluded_);
        const bool excludes =
            text.find_first_of("-!") == 0 || excluded_by(command.substr(hash)).value_or(by_default);
        read_command(words, {.place = place, .excludes = excludes});
      }
      in_comment = in_comment || hash < command.size();
    }
    // Every member of a composite but the last ends in two bars.
    if (!trimmed(line).empty() && line.find("||") == line.npos) composite_excluded_.reset();
  }

  std::vector<Region> regions;

 private:
  /// DS9 writes the start of a composite as a comment.
  void read_remark(std::string_view text) {
    const std::string command = commands_of(text).front();
    const bool minus = command.starts_with('-');
    if (!command.substr(minus ? 1 : 0).starts_with("composite") || text.find("||") == text.npos)
      return;
    composite_excluded_ = minus ? true : excluded_by(command);
  }

  static bool is_command(Words words) {
    if (words.size() > 1)
      return is_among(words[0], shapes) &&
             words[1].find_first_of("0123456789") != std::string::npos;
    return is_among(words[0], pixel_frames) || is_among(words[0], sky_frames) ||
           is_among(words[0], other_frames);
  }

  bool in_pixels() const { return is_among(frame_, pixel_frames); }

  void read_command(Words words, Region region) {
    // These name the only coordinates and the only tile that an image here has.
    if (words[0] == "wcs") words = words.subspan(1);
    if (words.empty() || (words.size() == 2 && words[0] == "tile" && words[1] == "1")) return;
    if (is_among(words[0], other_frames) || words[0].starts_with("wcs")) {
      throw UsageError(
          fmt::format("the {} frame means something only in the image that the regions were drawn "
                      "on; save them in fk5, icrs or image",
                      printable(words[0])));
    }
    if (is_among(words[0], pixel_frames) || is_among(words[0], sky_frames)) {
      frame_ = words[0];
      words = words.subspan(1);
    }
    if (words.empty() || is_among(words[0], drawings)) return;
    if (words.size() > 1 && words[1] == "point") words = words.subspan(1);
    if (!is_among(words[0], shapes)) {
      throw UsageError(fmt::format(
          "'{}' is not a DS9 shape that can mask; use circle, ellipse, box, polygon, annulus, "
          "panda and point, put # before a remark, or give a FITS image",
          printable(words[0].substr(0, 40))));
    }
    if (!in_pixels()) region.frame = sky_frame(frame_);
    std::vector<std::string> values = without_ring_count(words.subspan(1));
    std::string_view name = words[0];
    if (name.ends_with("panda")) name = take_sector(name, values, region);
    read_shape(name, values, region);
    regions.push_back(std::move(region));
  }

  /// n=3 only says how many rings an annulus is drawn as.
  static std::vector<std::string> without_ring_count(Words words) {
    std::vector<std::string> values;
    for (std::size_t i = 0; i < words.size(); ++i) {
      if (words[i] != "n" && !words[i].starts_with("n=")) {
        values.push_back(words[i]);
        continue;
      }
      std::string count = words[i];
      while (count.size() < 3 && i + 1 < words.size()) count += words[++i];
      if (!count.starts_with("n=") || !(parse_number(count.substr(2)) >= 1))
        throw UsageError(fmt::format("'{}' is not a count such as n=3", printable(count)));
    }
    return values;
  }

  /// Leaves the values of the annulus that a panda is cut from, and gives that one's name.
  static std::string_view take_sector(std::string_view name, std::vector<std::string>& values,
                                      Region& region) {
    const bool round = name == "panda";
    const std::size_t ring_count = round ? 7 : 9;
    if (values.size() != ring_count + 1 && (round || values.size() != ring_count + 2)) {
      throw UsageError(
          fmt::format("this {} has {} values; give x, y, two angles and their count, and {} and "
                      "their count",
                      name, values.size(), round ? "two radii" : "two pairs of sizes"));
    }
    const double start_rad = angle_rad(values[2]);
    const double turns = (angle_rad(values[3]) - start_rad) / (2 * pi);
    // Equal angles make a whole turn.
    const double part = turns - std::floor(turns);
    region.sector = {start_rad, 2 * pi * (part < 1e-9 ? 1 : part)};
    values.erase(values.begin() + static_cast<std::ptrdiff_t>(ring_count));
    values.erase(values.begin() + 2, values.begin() + 5);
    if (round) return "annulus";
    return name == "epanda" ? "ellipse" : "box";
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
      region.angle_rad = count % 2 == 1 ? angle_rad(values.back()) : 0;
    }
    // The rings in between decide nothing, but a slip there may hide another shape.
    for (std::size_t i = 3; i + 1 < count; ++i) radii(values[i], values[i], 1);
    region.positions = {position(values[0], values[1])};
  }

  RegionPosition position(const std::string& first, const std::string& second) const {
    const bool in_hours = !is_among(frame_, " galactic ecliptic ");
    const RegionPosition position{
        coordinate(first, in_hours ? parse_right_ascension_rad : parse_longitude_rad),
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

  std::string frame_;
  bool all_excluded_ = false;  ///< By a global line.
  std::optional<bool> composite_excluded_;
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
  // UTF-16 counts as text here, so that its reader says how to save it.
  return start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff") ||
         std::ranges::none_of(start, [](unsigned char letter) {
           return letter > 0 && letter < ' ' && letter != 0x1a && std::isspace(letter) == 0;
         });
}

std::vector<Region> read_regions(const std::filesystem::path& path, const std::string& frame) {
  RegionReader reader(frame);
  int number = 0;
  for (const std::string& line : utf8_lines(read_text_file(path), path.string())) {
    const std::string place = fmt::format("{}, line {}", path.string(), ++number);
    if (line.starts_with("#CRTF"))
      reject_input(place, "these are CASA's regions; export them in DS9's format");
    refuse_typography(line.substr(0, line.find_first_of("#{")), path.string(), number);
    try {
      const std::size_t before = reader.regions.size();
      reader.read_line(line, place);
      if (reader.regions.size() == before + 1) reader.regions.back().label = label_of(line);
    } catch (const UsageError& error) {
      reject_input(place, error.what());
    }
  }
  if (reader.regions.empty())
    reject_input(path, "it has no region; add a line such as 'image; circle(128, 128, 10)'");
  return std::move(reader.regions);
}

}  // namespace uvsplat
