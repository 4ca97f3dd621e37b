#include "jobs/options/line_flags.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>

#include <fmt/format.h>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "engine/spectral/rest_frequencies.hpp"
#include "jobs/options/values.hpp"

namespace uvsplat {
namespace {

using RangeUnit = SpectralRange::Unit;

struct FrameName {
  std::string_view typed;
  std::string_view in_fits;
};

constexpr auto frame_names = std::to_array<FrameName>({{"lsrk", "LSRK"},
                                                       {"bary", "BARYCENT"},
                                                       {"topo", "TOPOCENT"},
                                                       {"source", "SOURCE"},
                                                       {"geo", "GEOCENTR"},
                                                       {"lsrd", "LSRD"},
                                                       {"data", frame_of_data}});

std::string to_frame(std::string_view text) {
  const std::string name = lower_case(trimmed(text));
  for (const auto& [typed, in_fits] : frame_names) {
    if (name == typed || name == lower_case(in_fits)) return std::string(in_fits);
  }
  throw UsageError(
      fmt::format("'{}' is not lsrk, bary, topo, source, geo, lsrd or data", printable(text)));
}

std::string frame_text(const std::string& frame) {
  const auto* found = std::ranges::find(frame_names, frame, &FrameName::in_fits);
  return found == frame_names.end() ? "" : std::string(found->typed);
}

/// Whether the text is the second of two words.
bool is_second(std::string_view text, std::string_view first, std::string_view second) {
  const std::string word = lower_case(trimmed(text));
  require(word == first || word == second,
          fmt::format("'{}' is neither {} nor {}", printable(text), first, second));
  return word == second;
}

std::string_view unit_in(std::string_view word) {
  return word.substr(std::min(word.find_first_of("kKmMgGhH"), word.size()));
}

/// Pairs of words, or CASA's START~END. A unit may stand apart, or only after the end.
std::vector<SpectralRange> to_ranges(std::string_view text) {
  std::vector<std::string> words;
  for (const std::string& word : to_words(text, 1, text.size())) {
    if (unit_in(word) == word && !words.empty()) {
      words.back() += word;
    } else {
      words.push_back(word);
    }
  }
  std::vector<SpectralRange> ranges;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::size_t tilde = words[i].find('~');
    const bool is_inclusive = tilde != std::string::npos;
    require(is_inclusive || i + 1 < words.size(),
            fmt::format("'{}' has too few values", printable(text)));
    std::string start = words[i].substr(0, tilde);
    const std::string end = is_inclusive ? words[i].substr(tilde + 1) : words[++i];
    if (unit_in(start).empty()) start += unit_in(end);
    if (unit_in(start).empty()) {
      ranges.push_back({RangeUnit::channel, 1.0 * to_integer(start),
                        to_integer(end) + (is_inclusive ? 1.0 : 0.0)});
    } else if (lower_case(start).ends_with("hz")) {
      ranges.push_back({RangeUnit::hertz, parse_frequency_hz(start), parse_frequency_hz(end)});
    } else {
      ranges.push_back(
          {RangeUnit::metres_per_second, parse_velocity_m_s(start), parse_velocity_m_s(end)});
    }
    require(ranges.back().unit == ranges.front().unit,
            "the ranges must be all channels, all frequencies or all velocities");
  }
  return ranges;
}

/// It reads back to the last bit.
std::string value_text(RangeUnit unit, double value) {
  if (unit == RangeUnit::channel) return fmt::format("{:.0f}", value);
  const bool is_hertz = unit == RangeUnit::hertz;
  std::string short_form =
      as_typed(is_hertz ? format_line_frequency(value) : format_velocity(value));
  if ((is_hertz ? parse_frequency_hz : parse_velocity_m_s)(short_form) == value) return short_form;
  return fmt::format("{}{}", value, is_hertz ? "Hz" : "m/s");
}

std::string ranges_text(const std::vector<SpectralRange>& ranges) {
  std::string text;
  for (const auto& [unit, start, end] : ranges)
    text += fmt::format("{}{} {}", text.empty() ? "" : " ", value_text(unit, start),
                        value_text(unit, end));
  return text;
}

/// For Flag::takes. An input's name may start with a digit too, but has other letters.
bool continues_ranges(const std::vector<std::string>& /*so_far*/, std::string_view next) {
  return std::ranges::all_of(split_words(lower_case(next), " ,;~"), [](const std::string& word) {
    const std::string_view unit = unit_in(word);
    const bool is_unit = unit.empty() || unit.ends_with("m/s") || unit == "kms" || unit == "km" ||
                         (unit.ends_with("hz") && unit.size() <= 3);
    return is_unit && (unit == word || parse_number(word.substr(0, word.size() - unit.size())));
  });
}

Access range_access(AxisRequest& axis, RangeUnit unit) {
  const auto parse = [unit](std::string_view text) {
    const std::vector<SpectralRange> ranges = to_ranges(text);
    require(ranges.size() == 1 && ranges[0].unit == unit,
            unit == RangeUnit::hertz ? "give two frequencies, such as 1419MHz 1421MHz"
                                     : "give two velocities, such as -40km/s 120km/s");
    return std::array{ranges[0].start, ranges[0].end};
  };
  return store(axis.range, parse, [unit](const std::array<double, 2>& range) {
    return ranges_text({{unit, range[0], range[1]}});
  });
}

Access width_access(AxisRequest& axis, RangeUnit unit) {
  const auto parse = [unit](std::string_view text) {
    const double width = (unit == RangeUnit::hertz ? parse_frequency_hz : parse_velocity_m_s)(text);
    require(width > 0, "it must be positive; for the other order, reverse the range");
    return width;
  };
  return store(axis.width, parse, std::bind_front(value_text, unit));
}

Access continuum_access(LineOptions& lines) {
  const auto parse = [&lines](const std::string& text) {
    lines.continuum_model = lower_case(trimmed(text)) == "model";
    lines.continuum_order.reset();
    if (lines.continuum_model) return;
    const double order = parse_number(text).value_or(-1);
    require(order >= 0 && order <= max_continuum_order && order == std::floor(order),
            fmt::format("'{}' is neither an order from 0 to {} nor 'model'", printable(text),
                        max_continuum_order));
    lines.continuum_order = static_cast<int>(order);
  };
  return {parse, [&lines]() -> std::optional<std::string> {
            if (!lines.subtracts_continuum()) return {};
            return lines.continuum_model ? "model" : std::to_string(*lines.continuum_order);
          }};
}

void set_channel_ranges(Selection& selection, std::string_view text) {
  std::vector<SpectralRange> ranges = to_ranges(text);
  require(ranges[0].unit == RangeUnit::channel,
          "it takes the channels' numbers; see --frequency-range and --velocity-range");
  std::ranges::sort(ranges, {}, &SpectralRange::start);
  IndexRange whole;
  selection.channel_gaps.clear();
  for (const SpectralRange& given : ranges) {
    const IndexRange range{static_cast<int>(given.start),
                           static_cast<int>(std::min<double>(given.end, 0x7fffffff))};
    // The selection is refused with the data in view.
    if (range.empty()) {
      selection.channels = range;
      return;
    }
    if (!whole.empty() && range.begin > whole.end)
      selection.channel_gaps.push_back({whole.end, range.begin});
    whole = hull(whole, range);
  }
  selection.channels = whole;
}

}  // namespace

Flag channel_range_flag(Selection& selection) {
  const auto print = [&selection]() -> std::optional<std::string> {
    if (!selection.channels) return {};
    const IndexRange whole = *selection.channels;
    std::vector<int> edges{whole.begin};
    int end = whole.end;
    for (const IndexRange gap : selection.channel_gaps) {
      if (overlap(gap, whole).empty()) continue;
      if (gap.begin <= whole.begin) {
        edges.front() = gap.end;
      } else if (gap.end >= whole.end) {
        end = gap.begin;
      } else {
        edges.insert(edges.end(), {gap.begin, gap.end});
      }
    }
    return fmt::format("{} {}", fmt::join(edges, " "), end);
  };
  return {"channel-range",
          "START END ...",
          "Channels from START up to, but without, END; more pairs add more",
          {[&selection](const std::string& text) { set_channel_ranges(selection, text); }, print},
          continues_ranges};
}

FlagGroup line_flags(LineOptions& lines, RestoreOptions& restoring) {
  using enum SpectralRange::Unit;
  const auto to_regridding = [](std::string_view text) {
    return is_second(text, "linear", "nearest") ? Regridding::nearest : Regridding::linear;
  };
  return {
      "Spectral lines",
      {{"velocity-range", "START END", "A cube whose first and last channels lie here, in km/s",
        range_access(lines.velocities, metres_per_second), continues_ranges},
       {"velocity-width", "WIDTH", "Of its channels, such as 5km/s (default: the data's)",
        width_access(lines.velocities, metres_per_second)},
       {"frequency-range", "START END", "The same by frequency",
        range_access(lines.frequencies, hertz), continues_ranges},
       {"frequency-width", "WIDTH", "Such as 500kHz", width_access(lines.frequencies, hertz)},
       {"rest-frequency", "FREQUENCY|LINE", "Such as 230.538GHz, HI or CO2-1 (default: the data's)",
        store(lines.rest_hz, parse_rest_frequency_hz, std::bind_front(value_text, hertz))},
       {"velocity-convention", "NAME", "radio (default) or optical",
        store(
            lines.optical,
            [](std::string_view text) { return is_second(text, "radio", "optical"); },
            [](bool optical) { return optical ? "optical" : "radio"; })},
       {"frame", "NAME",
        "lsrk, bary, topo, geo, lsrd, source (an ephemeris), or data to convert\nnothing "
        "(default: lsrk for velocities, and where a line would drift)",
        store(lines.frame, to_frame, frame_text)},
       {"regrid", "HOW", "linear (default) or nearest",
        store(lines.regridding, to_regridding, [](Regridding method) { return name_of(method); })},
       {"subtract-continuum", "ORDER|model",
        "Take a polynomial from each baseline's spectrum, or a cleaned image\nof the line-free "
        "channels",
        continuum_access(lines)},
       {"line-free", "START END ...",
        "Velocities, frequencies or channels without a line (default: found)",
        store(lines.line_free, to_ranges, ranges_text), continues_ranges},
       {"common-beam", "", "Restore with the smallest beam that holds those of all channels",
        turn_on(restoring.common_beam)},
       {"moments", "", "Write maps of the line's integral, velocity, dispersion and peak",
        turn_on(restoring.moments)},
       {"kelvin", "", "Write the restored images and the moments as temperatures",
        turn_on(restoring.kelvin)},
       {"feather", "FILE", "Add the large scales of a single dish's FITS image or cube",
        store(restoring.feather)}}};
}

}  // namespace uvsplat
