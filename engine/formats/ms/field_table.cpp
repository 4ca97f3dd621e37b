#include "engine/formats/ms/field_table.hpp"

#include <cmath>
#include <filesystem>
#include <limits>

#include <casacore/tables/Tables/TableRecord.h>
#include <fmt/core.h>

#include "engine/core/celestial.hpp"
#include "engine/core/frames.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/ms/open_table.hpp"
#include "engine/formats/ms/table_cells.hpp"

namespace uvsplat {
namespace {

using casacore::Table;

constexpr double max_offset_rad = 2 * degree_rad;

DirectionCell cell_of(const Table& fields, const std::string& column, std::size_t row) {
  return {fields, column, row, "TIME"};
}

std::optional<SkyDirection> direction_of(const DirectionCell& cell, double time_s) {
  const auto [longitude, latitude] = cell.at(time_s);
  return casa_direction(longitude, latitude, cell.frame, time_s);
}

/// chgcentre -shiftback leaves the phases about another point than the baselines.
bool is_shifted_back(const Table& fields) {
  const casacore::TableRecord& keywords = fields.keywordSet();
  const auto is_set = [&](const char* key) {
    return keywords.isDefined(key) && keywords.asDouble(key) != 0;
  };
  return is_set("WSCLEAN_DL") || is_set("WSCLEAN_DM");
}

/// As the fields of a mosaic on one body do.
bool move_together(const DirectionCell& a, const DirectionCell& b) {
  return a.moves() && b.moves() && a.origin_s == b.origin_s && a.frame == b.frame &&
         std::hypot(a.terms[2] - b.terms[2], a.terms[3] - b.terms[3]) <=
             0.01 * std::hypot(a.terms[2], a.terms[3]);
}

std::string explain_frame(const std::string& frame) {
  return fmt::format(
      "has its phase centre in the frame {}, {}; rephase the data to J2000 with "
      "CASA's phaseshift or WSClean's chgcentre",
      printable(frame),
      is_frame_of_date(frame) ? "but its rows have no date"
                              : "which gives it no known place on the sky");
}

}  // namespace

struct FieldTable::Motion {
  /// What FIELD's directions mean beside the track.
  enum class Cells { offsets, directions, nothing };

  Ephemeris ephemeris;
  Cells cells;
  std::string notice;
};

FieldTable::FieldTable(const Table& main, const Table& fields, bool phased_array)
    : fields_(fields),
      baseline_frame_(main.nrow() > 0 ? direction_frame_of(main, "UVW", 0) : ""),
      phased_array_(phased_array),
      numbers_(main, static_cast<int>(fields.nrow()), phased_array) {}

int FieldTable::row_of(int id) const {
  return phased_array_ && numbers_.has_beam_offsets() ? numbers_.use_of(id).row : id;
}

Field FieldTable::field(int id) const {
  Field field{.name = text_cell(fields_, "NAME", row_of(id))};
  locate(id, field);
  if (!numbers_.has_beam_offsets()) return field;
  const FieldUse use = numbers_.use_of(id);
  if (use.shares_row) field.name = trimmed(fmt::format("{} beam {}", field.name, use.feed));
  if (!phased_array_) {
    field.beam_offset_rad = use.beam_offset_rad.value_or(std::numeric_limits<double>::quiet_NaN());
  } else if (field.direction && !was_corrected(use.row)) {
    move_to_beam(use, field);
  }
  if (!field.problem.empty()) field.direction.reset();
  return field;
}

std::optional<FieldTable::Motion> FieldTable::motion_of(int row,
                                                        const DirectionCell& centre) const {
  if (centre.moves()) return polynomial_motion(row, centre);
  const int id = fields_.tableDesc().isColumn("EPHEMERIS_ID")
                     ? scalar_cell<int>(fields_, "EPHEMERIS_ID", row)
                     : -1;
  if (id >= 0 && centre.terms.size() == 2) {
    if (!ephemerides_.contains(id)) ephemerides_[id] = read_ephemeris(fields_, id);
    // Some writers leave the column at zero, beside a direction that is too large for an offset.
    const bool is_offset = std::hypot(centre.terms[0], centre.terms[1]) < max_offset_rad;
    if (is_offset || !ephemerides_[id].missing)
      return Motion{ephemerides_[id], Motion::Cells::offsets};
  }
  Track track = planet_track(centre.frame);
  if (!track) return {};
  return Motion{{centre.frame, std::move(track), "follows a planet, but its rows have no date"},
                Motion::Cells::nothing,
                "; the set has no ephemeris, so its coordinates are good to an arcminute or two"};
}

FieldTable::Motion FieldTable::polynomial_motion(int row, const DirectionCell& centre) const {
  int first = 0;
  while (first < row && !move_together(cell_of(fields_, "PHASE_DIR", first), centre)) ++first;
  return {{text_cell(fields_, "NAME", first),
           std::bind_front(direction_of, cell_of(fields_, "PHASE_DIR", first)),
           explain_frame(centre.frame)},
          Motion::Cells::directions};
}

// DP3 and CASA's phaseshift change PHASE_DIR alone.
std::optional<DirectionCell> FieldTable::pointing_cell(int row, const DirectionCell& centre,
                                                       bool are_offsets) const {
  const auto differs = [&](const DirectionCell& cell) {
    const bool is_set = are_offsets ? !cell.terms.empty() : !cell.is_unset();
    return is_set && cell.terms != centre.terms;
  };
  if (DirectionCell delay = cell_of(fields_, "DELAY_DIR", row); differs(delay)) return delay;
  DirectionCell reference = cell_of(fields_, "REFERENCE_DIR", row);
  if (!differs(reference)) return {};
  // One that a neighbouring field shares is the middle of a mosaic.
  for (const int other : {row - 1, row + 1}) {
    if (other >= 0 && std::cmp_less(other, fields_.nrow()) &&
        cell_of(fields_, "REFERENCE_DIR", other).terms == reference.terms &&
        cell_of(fields_, "PHASE_DIR", other).terms != centre.terms) {
      return {};
    }
  }
  return reference;
}

void FieldTable::locate(int id, Field& field) const {
  const int row = row_of(id);
  const DirectionCell centre = cell_of(fields_, "PHASE_DIR", row);
  if (centre.terms.empty()) field.problem = "has no PHASE_DIR; repair its FIELD table";
  if (is_shifted_back(fields_)) {
    field.problem =
        "was rephased with chgcentre's -shiftback, which WSClean has given up too; run "
        "chgcentre on it again without that";
  }
  if (!field.problem.empty()) return;
  const std::optional<Motion> motion = motion_of(row, centre);
  const std::optional<DirectionCell> pointing =
      pointing_cell(row, centre, motion && motion->cells == Motion::Cells::offsets);
  const bool dated = motion || is_frame_of_date(centre.frame) ||
                     is_frame_of_date(baseline_frame_) ||
                     (pointing && (pointing->moves() || is_frame_of_date(pointing->frame)));
  const double time_s = dated ? numbers_.use_of(id).start_time_s : 0;
  const Track track = motion ? motion->ephemeris.track : Track();
  std::optional<SkyDirection> body = track ? track(time_s) : std::nullopt;
  const auto place_of = [&](const DirectionCell& cell) -> std::optional<SkyDirection> {
    if (!motion || motion->cells == Motion::Cells::directions) return direction_of(cell, time_s);
    if (!body || motion->cells == Motion::Cells::nothing) return body;
    const auto [east_rad, north_rad] = cell.at(time_s);
    return shifted(*body, east_rad, north_rad);
  };
  const std::optional<SkyDirection> place = place_of(centre);
  if (!place) {
    field.problem = motion ? motion->ephemeris.problem : explain_frame(centre.frame);
    return;
  }

  const SkyDirection stated = casa_direction(0, 0, centre.frame, time_s).value_or(SkyDirection());
  const bool keeps_frame = is_equatorial(stated) && !(motion && is_frame_of_date(centre.frame));
  const SkyDirection frame = keeps_frame ? stated : SkyDirection();
  const SkyDirection direction = in_frame_of(*place, frame);
  field.direction = direction;
  // Most writers leave UVW with casacore's default frame, ITRF, and mean the field's.
  const SkyDirection axes = baseline_frame_.empty()
                                ? stated
                                : casa_direction(0, 0, baseline_frame_, time_s).value_or(stated);
  field.v_axis_rad = FrameConversion(axes, frame).north_rad(in_frame_of(direction, axes));
  if (!same_frame(axes, frame)) {
    field.notice =
        fmt::format("Turning the baselines from the frame {} to the image's",
                    printable(same_frame(axes, stated) ? centre.frame : baseline_frame_));
  }
  if (const auto aim = pointing ? place_of(*pointing) : std::nullopt) {
    const SkyDirection converted = in_frame_of(*aim, frame);
    if (separation_rad(converted, direction) < pi / 2) field.pointing = converted;
  }
  if (!motion || !body) return;
  const std::string& name = motion->ephemeris.body;
  field.body = {name.empty() ? field.name : name, in_frame_of(*body, frame)};
  field.track = track;
  field.recession = motion->ephemeris.recession;
  field.notice = fmt::format("The image follows '{}', and has its coordinates at the start{}",
                             field.body->name, motion->notice);
}

// The signs are those of ASKAPsoft and FixMS. The offsets include the footprint's rotation, which
// the dishes' third axis holds still on the sky.
void FieldTable::move_to_beam(const FieldUse& use, Field& field) const {
  if (!use.beam_offset_rad) {
    field.problem = fmt::format(
        "is of beam {}, whose offset the FEED table lacks; copy the whole set again", use.feed);
    return;
  }
  const std::complex<double> offset = *use.beam_offset_rad;
  if (offset == 0.0) return;
  const SkyDirection centre = field.direction.value_or(SkyDirection());
  const SkyDirection axis = field.pointing.value_or(centre);
  const SkyDirection beam = shifted(axis, offset.real(), offset.imag());
  field.pointing.reset();
  if (separation_rad(centre, beam) < 1e-3 * std::abs(offset)) return;
  if (separation_rad(centre, axis) > 1e-3 * std::abs(offset)) {
    field.problem =
        "was rephased while its beam's offset was still in the FEED table, so its phase centre is "
        "not known; go back to the original set, and run FixMS before rephasing it";
    return;
  }
  field.direction = shifted(centre, offset.real(), offset.imag());
  field.notice = fmt::format("ASKAP's beam {} is centred {} from its field, as FEED says", use.feed,
                             format_angle(std::abs(offset)));
}

// FixMS keeps a copy of FIELD. It also zeroes the offsets, but someone may have put FEED back.
bool FieldTable::was_corrected(int row) const {
  const auto path = std::filesystem::path(fields_.tableName().c_str()).parent_path() / "FIELD_OLD";
  std::error_code ignored;
  if (!std::filesystem::exists(path / "table.dat", ignored)) return false;
  const Table old = open_table(path);
  return std::cmp_less(row, old.nrow()) &&
         cell_of(old, "DELAY_DIR", row).terms != cell_of(fields_, "DELAY_DIR", row).terms;
}

}  // namespace uvsplat
