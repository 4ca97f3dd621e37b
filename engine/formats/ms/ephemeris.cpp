#include "engine/formats/ms/ephemeris.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <functional>
#include <memory>

#include <casacore/tables/Tables/TableRecord.h>
#include <erfa.h>
#include <erfam.h>
#include <fmt/core.h>

#include "engine/core/calendar.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/ms/open_table.hpp"
#include "engine/formats/ms/table_cells.hpp"

namespace uvsplat {
namespace {

namespace fs = std::filesystem;

struct Samples {
  std::vector<double> time_s;
  std::vector<std::array<double, 3>> position;
  std::string frame;
  std::vector<double> recession_m_s;  ///< Empty without the column RadVel.

  /// The row after a time, and how far the time is towards it from the row before.
  std::optional<std::pair<std::size_t, double>> locate(double wanted_s) const {
    // A day's fraction does not come back exactly from seconds.
    constexpr double slack_s = 1e-3;
    const bool covered =
        wanted_s >= time_s.front() - slack_s && wanted_s <= time_s.back() + slack_s;
    if (!covered) return {};
    const std::size_t later =
        std::upper_bound(time_s.begin() + 1, time_s.end() - 1, wanted_s) - time_s.begin();
    return std::pair(later, (wanted_s - time_s[later - 1]) / (time_s[later] - time_s[later - 1]));
  }

  std::optional<double> recession_at(double wanted_s) const {
    const auto place = locate(wanted_s);
    if (!place || recession_m_s.empty()) return {};
    return std::lerp(recession_m_s[place->first - 1], recession_m_s[place->first], place->second);
  }

  std::optional<SkyDirection> at(double wanted_s) const {
    const auto place = locate(wanted_s);
    if (!place) return {};
    const auto [later, share] = *place;
    std::array<double, 3> between{};
    for (int axis = 0; axis < 3; ++axis)
      between[axis] = std::lerp(position[later - 1][axis], position[later][axis], share);
    double ra_rad = 0;
    double dec_rad = 0;
    eraC2s(between.data(), &ra_rad, &dec_rad);
    return casa_direction(ra_rad, dec_rad, frame, wanted_s);
  }
};

fs::path find_table(const casacore::Table& fields, int id) {
  std::vector<fs::path> found;
  std::error_code ignored;
  for (const fs::directory_entry& entry :
       fs::directory_iterator(fields.tableName().c_str(), ignored)) {
    const std::string name = entry.path().filename().string();
    if (name.starts_with(fmt::format("EPHEM{}_", id)) && name.ends_with(".tab"))
      found.push_back(entry.path());
  }
  return found.empty() ? fs::path() : std::ranges::min(found);
}

/// casacore looks for the first of these in the keyword, and without one takes apparent places.
std::string frame_of(const casacore::TableRecord& keywords) {
  if (!keywords.isDefined("posrefsys")) return "app";
  const std::string stated = lower_case(keywords.asString("posrefsys"));
  for (const char* frame : {"j2000", "b1950", "app", "icrs", "topo"}) {
    if (stated.find(frame) != std::string::npos) return frame;
  }
  return stated.find("icrf") != std::string::npos ? "icrs" : "";
}

Samples read_samples(const casacore::Table& table) {
  const auto column = [&](const char* name) {
    return scalar_cells<double>(table, name, 0, table.nrow());
  };
  Samples samples{.time_s = column("MJD"), .frame = frame_of(table.keywordSet())};
  const std::vector<double> ra_deg = column("RA");
  const std::vector<double> dec_deg = column("DEC");
  const std::vector<double> distance = column("Rho");
  for (std::size_t row = 0; row < table.nrow(); ++row) {
    samples.time_s[row] *= day_s;
    eraS2p(ra_deg[row] * degree_rad, dec_deg[row] * degree_rad,
           distance[row] > 0 ? distance[row] : 1, samples.position.emplace_back().data());
  }
  if (table.tableDesc().isColumn("RadVel")) samples.recession_m_s = column("RadVel");
  for (double& speed : samples.recession_m_s) speed *= ERFA_DAU / day_s;
  return samples;
}

/// The table names its observer's height, which is zero at the Earth's centre.
bool is_seen_from_site(const casacore::TableRecord& keywords) {
  if (keywords.isDefined("obsloc") && lower_case(keywords.asString("obsloc")) == "geocentric")
    return false;
  return keywords.isDefined("GeoDist") && keywords.asDouble("GeoDist") > 0;
}

}  // namespace

Ephemeris read_ephemeris(const casacore::Table& fields, int id) {
  const fs::path path = find_table(fields, id);
  if (path.empty()) {
    return {.problem = fmt::format("follows an ephemeris, but FIELD/EPHEM{}_*.tab is missing; copy "
                                   "the whole set again",
                                   id),
            .missing = true};
  }
  const auto problem = [&](std::string_view fault) {
    return fmt::format(
        "follows the ephemeris FIELD/{}, {}; attach the right one with CASA's "
        "fixplanets",
        printable(path.filename().string()), fault);
  };
  try {
    const casacore::Table table = open_table(path);
    if (table.nrow() < 2) return {.problem = problem("which has fewer than two rows")};
    const auto samples = std::make_shared<const Samples>(read_samples(table));
    const std::vector<double>& times_s = samples->time_s;
    if (std::ranges::adjacent_find(times_s, std::not_fn(std::less())) != times_s.end())
      return {.problem = problem("whose times do not ascend")};
    if (samples->frame.empty())
      return {.problem = problem("whose posrefsys is not J2000, ICRS, B1950, APP or TOPO")};
    const casacore::TableRecord& keywords = table.keywordSet();
    return {printable(trimmed(keywords.isDefined("NAME") ? keywords.asString("NAME") : "")),
            [samples](double time_s) { return samples->at(time_s); },
            problem(fmt::format("which runs from {} to {} and so misses the data's start",
                                iso_time(times_s.front()), iso_time(times_s.back()))),
            false,
            {std::bind_front(&Samples::recession_at, samples), is_seen_from_site(keywords)}};
  } catch (const casacore::AipsError&) {
    return {.problem = problem("whose columns MJD, RA, DEC and Rho cannot be read")};
  }
}

}  // namespace uvsplat
