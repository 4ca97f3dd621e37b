#include "engine/formats/uvh5/uvh5_header.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <erfa.h>
#include <erfam.h>
#include <fmt/core.h>

#include "engine/core/calendar.hpp"
#include "engine/core/celestial.hpp"
#include "engine/core/frames.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/input_file.hpp"

namespace uvsplat {
namespace {

constexpr double max_antenna_number = 65535;
constexpr double max_header_numbers = 1 << 22;
constexpr std::size_t max_correlations = 12;

/// The frame that astropy calls so.
std::optional<SkyDirection> named_frame(const std::string& name, double epoch) {
  const auto equinox = [&](double standard) {
    return epoch > 1800 && epoch < 2200 ? epoch : standard;
  };
  if (name.empty() || name == "icrs") return SkyDirection{.frame = "ICRS", .equinox = {}};
  if (name == "fk5") return SkyDirection{.equinox = equinox(2000)};
  if (name == "fk4") return SkyDirection{.frame = "FK4", .equinox = equinox(1950)};
  if (name == "fk4noeterms") return SkyDirection{.frame = "FK4-NO-E", .equinox = equinox(1950)};
  if (name == "galactic") return SkyDirection{.frame = "GALACTIC", .equinox = {}};
  return {};
}

/// `names` are those of the longitude, the latitude, the frame and the epoch.
std::vector<SkyDirection> read_directions(const Uvh5Group& entry,
                                          const std::array<std::string, 4>& names, Field& field) {
  const std::string frame_name = lower_case(entry.text(names[2]));
  const std::vector<double> epoch =
      entry.has(names[3]) ? entry.numbers(names[3]) : std::vector<double>();
  const std::optional<SkyDirection> frame =
      named_frame(frame_name, epoch.empty() ? 0 : epoch.front());
  const std::vector<double> longitudes = entry.numbers(names[0]);
  if (longitudes.empty()) entry.reject(fmt::format("its {} is empty", names[0]));
  const std::vector<double> latitudes = entry.numbers(names[1], longitudes.size());
  if (!frame) {
    field.problem =
        fmt::format("is in the frame '{}'; phase the data to ICRS with pyuvdata", frame_name);
    return {};
  }
  std::vector<SkyDirection> directions(longitudes.size(), *frame);
  for (std::size_t i = 0; i < directions.size(); ++i) {
    directions[i].ra_rad = longitudes[i];
    directions[i].dec_rad = latitudes[i];
  }
  // The v axis points to the pole of the entry's own frame.
  if (!is_equatorial(*frame)) {
    field.v_axis_rad = FrameConversion(*frame, {}).north_rad(directions.front());
    for (SkyDirection& direction : directions) direction = in_j2000(direction);
  }
  field.direction = directions.front();
  return directions;
}

void follow_ephemeris(const Uvh5Group& entry, const std::vector<SkyDirection>& places,
                      double first_time_s, Field& field) {
  std::vector<double> times_s = entry.numbers("cat_times", places.size());
  std::ranges::transform(times_s, times_s.begin(), uvh5_time_s);
  const auto is_out_of_order = [](double a, double b) { return !(a < b); };
  if (std::ranges::adjacent_find(times_s, is_out_of_order) != times_s.end())
    entry.reject("the times of its ephemeris do not rise");
  field.track = [places, times_s](double time_s) -> std::optional<SkyDirection> {
    if (places.size() == 1) return places.front();
    if (std::isnan(time_s) || time_s < times_s.front() || time_s > times_s.back()) return {};
    const auto after = std::lower_bound(times_s.begin() + 1, times_s.end(), time_s);
    const std::size_t i = after - times_s.begin() - 1;
    const double share = (time_s - times_s[i]) / (*after - times_s[i]);
    const DirectionCosines step = cosines_of(places[i + 1], places[i]);
    return direction_at(share * step.l, share * step.m, places[i]);
  };
  field.direction = field.track(first_time_s).value_or(places.front());
  field.body = {field.name, *field.direction};
}

PhaseCentre read_catalogue_entry(const Uvh5Group& entry, double first_time_s) {
  PhaseCentre centre{.field = {.name = entry.text("cat_name")}};
  const std::string type = entry.text("cat_type");
  if (type == "sidereal" || type == "ephem") {
    const std::vector<SkyDirection> places =
        read_directions(entry, {"cat_lon", "cat_lat", "cat_frame", "cat_epoch"}, centre.field);
    if (type == "ephem" && !places.empty())
      follow_ephemeris(entry, places, first_time_s, centre.field);
  } else if (type == "driftscan") {
    centre.kind = PhaseCentre::Kind::driftscan;
  } else if (type == "unprojected" || type == "unphased") {
    centre.kind = PhaseCentre::Kind::unprojected;
  } else {
    centre.field.problem =
        fmt::format("is of the type '{}'; phase the data to a fixed direction with pyuvdata", type);
  }
  return centre;
}

}  // namespace

Uvh5Group::Uvh5Group(std::filesystem::path path, hdf5::Node node)
    : path_(std::move(path)), node_(std::move(node)) {}

void Uvh5Group::reject(std::string_view cause) const {
  reject_input(path_, fmt::format("{}; read the file with pyuvdata, and write it again", cause));
}

hdf5::Node Uvh5Group::child(const std::string& name) const {
  if (const auto found = node_.child(name)) return *found;
  reject(fmt::format("it has no {}", name));
}

hdf5::Node Uvh5Group::array(const std::string& name, const hdf5::Shape& shape) const {
  hdf5::Node found = child(name);
  if (found.shape() != shape) reject(fmt::format("its {} does not fit its other arrays", name));
  return found;
}

std::vector<double> Uvh5Group::numbers(const std::string& name, std::size_t count) const {
  const hdf5::Node found = child(name);
  const hdf5::Shape shape = found.shape();
  if (std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies<double>()) >
      max_header_numbers)
    reject_input(
        path_,
        fmt::format("its {} has more than {:.0f} numbers; select a part of the data with pyuvdata",
                    name, max_header_numbers));
  std::vector<double> values = found.numbers();
  if (values.size() == 1 && count > 1) values.assign(count, double{values.front()});
  if (count > 0 && values.size() != count)
    reject(fmt::format("its {} does not fit its other arrays", name));
  return values;
}

std::string Uvh5Group::text(const std::string& name) const {
  const std::optional<hdf5::Node> found = node_.child(name);
  if (!found || !found->holds_text() || !found->shape().empty()) return {};
  return printable(trimmed(found->texts().front()));
}

std::array<double, 3> GeodeticSite::position_m() const {
  std::array<double, 3> position{};
  eraGd2gc(ERFA_WGS84, longitude_rad, latitude_rad, height_m, position.data());
  return position;
}

GeodeticSite read_site(const Uvh5Group& header) {
  return {header.number("longitude") * degree_rad, header.number("latitude") * degree_rad,
          header.number("altitude")};
}

std::vector<Station> read_stations(const Uvh5Group& header) {
  const std::vector<double> numbers = header.numbers("antenna_numbers");
  if (numbers.empty()) return {};
  const std::vector<std::string> names = header.array("antenna_names", {numbers.size()}).texts();
  const std::vector<double> offsets_m = header.numbers("antenna_positions", 3 * numbers.size());
  const std::vector<double> diameters_m = header.has("antenna_diameters")
                                              ? header.numbers("antenna_diameters", numbers.size())
                                              : std::vector<double>(numbers.size());
  const std::array<double, 3> site_m = read_site(header).position_m();
  std::vector<Station> stations;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    if (std::isnan(numbers[i]) || numbers[i] < 0 || numbers[i] > max_antenna_number) {
      reject_input(header.path(),
                   fmt::format("it has the antenna number {:g}, and they may run from 0 to {:g}; "
                               "change them with pyuvdata's renumber_ants",
                               numbers[i], max_antenna_number));
    }
    const auto number = static_cast<std::size_t>(numbers[i]);
    stations.resize(std::max(stations.size(), number + 1));
    stations[number] = {printable(trimmed(names[i])), diameters_m[i], site_m};
    for (int axis = 0; axis < 3; ++axis)
      stations[number].position_m.at(axis) += offsets_m[3 * i + axis];
  }
  return stations;
}

Setup read_setup(const Uvh5Group& header) {
  if (header.has("flex_spw_polarization_array")) {
    reject_input(header.path(),
                 "each of its windows has a polarisation of its own; join them with pyuvdata's "
                 "remove_flex_pol");
  }
  Setup setup{.spectral_frame = "TOPOCENT"};
  for (const double code : header.numbers("polarization_array"))
    setup.correlations.push_back(aips_correlation(code));
  const std::vector<double> frequencies_hz = header.numbers("freq_array");
  if (frequencies_hz.empty() || setup.correlations.empty() ||
      setup.correlations.size() > max_correlations)
    header.reject("its channels or its polarisations are impossible");
  const std::vector<double> widths_hz = header.numbers("channel_width", frequencies_hz.size());
  const std::vector<double> ids = header.has("flex_spw_id_array")
                                      ? header.numbers("flex_spw_id_array", frequencies_hz.size())
                                      : std::vector<double>(frequencies_hz.size());
  for (int i = 0, window = 0; i < std::ssize(frequencies_hz); ++i) {
    if (i > 0 && ids[i] != ids[i - 1]) ++window;
    setup.channels.push_back({window, frequencies_hz[i], 0, std::abs(widths_hz[i])});
  }
  return setup;
}

std::map<int, PhaseCentre> read_phase_centres(const Uvh5Group& header, double first_time_s) {
  std::map<int, PhaseCentre> centres;
  if (!header.has("phase_center_catalog")) {
    PhaseCentre& centre = centres[0];
    centre.field.name = header.text("object_name");
    if (header.text("phase_type") == "phased") {
      read_directions(
          header,
          {"phase_center_ra", "phase_center_dec", "phase_center_frame", "phase_center_epoch"},
          centre.field);
    } else {
      centre.kind = PhaseCentre::Kind::unprojected;
    }
    return centres;
  }
  const Uvh5Group catalogue = header.group("phase_center_catalog");
  for (const std::string& name : catalogue.node().children()) {
    const Uvh5Group entry = catalogue.group(name);
    const double id = parse_number(name).value_or(-1);
    if (!entry.node().is_group() || id < 0 || id > 1e9)
      header.reject("its phase centre catalogue is in the form of pyuvdata 2.2");
    centres[static_cast<int>(id)] = read_catalogue_entry(entry, first_time_s);
  }
  return centres;
}

double uvh5_time_s(double days) {
  return (days - ERFA_DJM0) * day_s;
}

}  // namespace uvsplat
