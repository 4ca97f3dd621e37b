#include "engine/formats/voltages/dada_header.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/core.h>

#include "engine/core/calendar.hpp"
#include "engine/core/celestial.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/text/text_file.hpp"

namespace uvsplat {
namespace {

/// The header's lines, by their first word in lower case. The first of a name counts.
class Cards {
 public:
  Cards(std::string_view bytes, std::string origin) : origin_(std::move(origin)) {
    for (const std::string& whole : split_lines(bytes.substr(0, bytes.find('\0')))) {
      const std::string_view line = trimmed(std::string_view(whole).substr(0, whole.find('#')));
      const std::size_t end = std::min(line.find_first_of(" \t"), line.size());
      if (const std::string_view key = line.substr(0, end); key.find("\u00a0") != key.npos) {
        reject_input(origin_, fmt::format("'{}' in the DADA header has a no-break space; type a "
                                          "plain space",
                                          printable(key)));
      }
      const std::string_view value = trimmed(line.substr(end));
      if (!value.empty() && lower_case(value) != "unset")
        values_.emplace(lower_case(line.substr(0, end)), value);
    }
  }

  std::string text(std::string_view key) const {
    const auto found = values_.find(lower_case(key));
    return found == values_.end() ? "" : found->second;
  }

  std::optional<double> number(std::string_view key) const {
    if (text(key).empty()) return {};
    const auto value = parse_number(text(key));
    if (!value) fail(key, "a plain number");
    return value;
  }

  /// Without a fallback, the card must be there.
  std::int64_t whole(std::string_view key, double min, double max,
                     std::optional<double> fallback = {}) const {
    const auto value = number(key) ? number(key) : fallback;
    if (!value) reject_input(origin_, fmt::format("the DADA header has no {}; add it", key));
    if (*value < min || *value > max || *value != std::floor(*value))
      fail(key, fmt::format("a whole number from {:.0f} to {:.0f}", min, max));
    return static_cast<std::int64_t>(*value);
  }

  [[noreturn]] void fail(std::string_view key, std::string_view rule) const {
    reject_input(origin_, fmt::format("{} in the DADA header is '{}', but must be {}", key,
                                      printable(text(key)), rule));
  }

 private:
  std::string origin_;
  std::map<std::string, std::string> values_;
};

/// Axes of length one may stand anywhere in ORDER, or be left out.
SignalShape read_shape(const Cards& cards) {
  SignalShape shape{.antennas = static_cast<int>(cards.whole("NANT", 1, max_signals, 1)),
                    .pols = static_cast<int>(cards.whole("NPOL", 1, 2)),
                    .bands = static_cast<int>(cards.whole("NCHAN", 1, max_signals, 1))};
  std::string typed = cards.text("ORDER").empty() ? "tfap" : lower_case(cards.text("ORDER"));
  std::ranges::replace(typed, 's', 'a');
  std::string absent;
  for (const char axis : std::string_view("afp")) {
    if (shape.length_of(axis) > 1) continue;
    std::erase(typed, axis);
    absent += axis;
  }
  shape.order = absent + typed.substr(std::min<std::size_t>(1, typed.size()));
  if (!typed.starts_with('t') || !is_signal_order(shape.order))
    cards.fail("ORDER", "T and then each of F, A and P that varies, such as TFP");
  return shape;
}

std::optional<Instant> read_start(const Cards& cards) {
  if (cards.text("UTC_START").empty()) {
    const auto mjd = cards.number("MJD_START");
    if (!mjd) return {};
    if (*mjd < 1e4 || *mjd > 1e6) cards.fail("MJD_START", "a Modified Julian Date");
    const double day = std::floor(*mjd);
    return Instant{std::llround(day * day_s), (*mjd - day) * day_s};
  }
  try {
    Instant start = parse_utc(cards.text("UTC_START"));
    start.later_s += 1e-12 * static_cast<double>(cards.whole("PICOSECONDS", 0, 1e12, 0));
    return start;
  } catch (const UsageError&) {
    cards.fail("UTC_START", "a time such as 2022-01-17-06:17:50.5");
  }
}

/// Recorders that know no position write all manner of things, so one that is unreadable is unset.
std::optional<SkyDirection> read_direction(const Cards& cards) {
  try {
    return SkyDirection{parse_right_ascension_rad(cards.text("RA")),
                        parse_declination_rad(cards.text("DEC"))};
  } catch (const UsageError&) {
    return {};
  }
}

std::optional<double> scaled(std::optional<double> value, double unit) {
  if (value) *value *= unit;
  return value;
}

/// Such as -12:03:04.000000.
std::string sexagesimal(double value) {
  return fmt::format("{}{}", value < 0 ? "-" : "",
                     format_sexagesimal("{:02}:{:02}:{}", std::abs(value) * 3600, 6));
}

}  // namespace

bool looks_like_dada(std::string_view bytes) {
  const std::string text = lower_case(bytes.substr(0, default_dada_header_bytes));
  return text.find("hdr_size") != text.npos || text.find("utc_start") != text.npos;
}

DadaHeader parse_dada_header(std::string_view bytes, const std::string& origin) {
  constexpr double max_bytes = 0x1p62;
  const std::size_t size = Cards(bytes.substr(0, default_dada_header_bytes), origin)
                               .whole("HDR_SIZE", 64, max_dada_header_bytes, 4096);
  if (bytes.size() < size) {
    reject_input(origin,
                 fmt::format("it ends within its DADA header of {} bytes; copy it again", size));
  }
  const Cards cards(bytes.substr(0, size), origin);
  if (cards.whole("NBIT", -64, 64) != 8) cards.fail("NBIT", "8; convert the samples to bytes");
  return {.header_bytes = size,
          .file_bytes = static_cast<std::uint64_t>(cards.whole("FILE_SIZE", 0, max_bytes, 0)),
          .offset_bytes = static_cast<std::uint64_t>(cards.whole("OBS_OFFSET", 0, max_bytes, 0)),
          .coding = {.complex = cards.whole("NDIM", 1, 2) == 2},
          .shape = read_shape(cards),
          .frequency_hz = scaled(cards.number("FREQ"), 1e6),
          .bandwidth_hz = scaled(cards.number("BW"), 1e6),
          .sample_s = scaled(cards.number("TSAMP"), 1e-6),
          .start = read_start(cards),
          .pointing = {printable(cards.text("TELESCOPE")), printable(cards.text("SOURCE")),
                       read_direction(cards)}};
}

std::string format_dada_header(const RecordingHeader& header) {
  std::string text;
  const auto add = [&](std::string_view key, const auto& value) {
    text += fmt::format("{:<12} {}\n", key, value);
  };
  std::string start = iso_time(header.start.mjd_s());
  std::ranges::replace(start, 'T', '-');
  add("HEADER", "DADA");
  add("HDR_VERSION", "1.0");
  add("HDR_SIZE", default_dada_header_bytes);
  add("FILE_SIZE", header.samples * header.shape.signals() * header.coding.parts());
  add("OBS_OFFSET", 0);
  add("UTC_START", start);
  add("TELESCOPE", printable(header.pointing.telescope));
  add("SOURCE", printable(header.pointing.source));
  add("RA", sexagesimal(header.pointing.direction->ra_rad / degree_rad / 15));
  add("DEC", sexagesimal(header.pointing.direction->dec_rad / degree_rad));
  add("FREQ", header.frequency_hz / 1e6);
  add("BW", header.bandwidth_hz / 1e6);
  add("TSAMP", 1 / header.sample_rate_hz() * 1e6);
  add("NBIT", header.coding.bits);
  add("NDIM", header.coding.parts());
  add("NPOL", header.shape.pols);
  add("NCHAN", header.shape.bands);
  add("NANT", header.shape.antennas);
  add("ORDER", "T" + upper_case(header.shape.order));
  text.resize(default_dada_header_bytes);
  return text;
}

}  // namespace uvsplat
