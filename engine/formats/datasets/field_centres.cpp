#include "engine/formats/datasets/field_centres.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <iterator>
#include <map>
#include <memory>
#include <numeric>

#include <fmt/core.h>

#include "engine/core/frames.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/input_file.hpp"

namespace uvsplat {
namespace {

/// 20 µas: several times what the twelve digits of a UVFITS header lose.
constexpr double centre_tolerance_rad = 1e-10;
/// A model this far from a moving field is labelled with the offset from the body, as WSClean's is.
constexpr double max_model_distance_rad = 10 * degree_rad;

bool same_place(const SkyDirection& a, const SkyDirection& b) {
  return separation_rad(a, b) <= centre_tolerance_rad;
}

/// Keeps a direction's offset from a body that goes to another place.
SkyDirection carried(const SkyDirection& direction, const SkyDirection& from,
                     const SkyDirection& to) {
  const auto [l, m, n] = cosines_of(direction, from);
  return direction_at(l, m, to);
}

/// Where a moving field's body stands in an image, in the image's frame.
SkyDirection body_in(const Observation& image, const Field& field) {
  const SkyDirection& centre = image.phase_centre;
  if (image.body) return in_frame_of(image.body->direction, centre);
  const SkyDirection& first = field.body->direction;
  const auto then = image.start_time_s > 0 ? field.track(image.start_time_s) : first;
  if (then && separation_rad(in_frame_of(*then, centre), centre) < max_model_distance_rad)
    return in_frame_of(*then, centre);
  return carried(in_frame_of(first, centre), in_frame_of(*field.direction, centre), centre);
}

/// Where a direction of the field, such as its phase centre, lies in an image.
SkyDirection place_in(const Observation& image, const Field& field, const SkyDirection& direction) {
  const FrameConversion convert(direction, image.phase_centre);
  if (!field.body) return convert(direction);
  return carried(convert(direction), convert(field.body->direction), body_in(image, field));
}

void check_same_body(const Part& first, const Part& other) {
  const Field& a = first.field;
  const Field& b = other.field;
  if (!a.body && !b.body) return;
  if (a.body && b.body &&
      (lower_case(a.body->name) == lower_case(b.body->name) ||
       (!a.name.empty() && lower_case(a.name) == lower_case(b.name)))) {
    return;
  }
  const auto motion = [](const Field& field) {
    return field.body ? fmt::format("follows '{}'", field.body->name) : "is fixed on the sky";
  };
  reject_input(other.input->path(),
               fmt::format("its field {} {}, but field {} of {} {}, so no image holds both still; "
                           "image them apart",
                           other.plan.field, motion(b), first.plan.field,
                           first.input->path().string(), motion(a)));
}

/// The times of the first and the last row that may be imaged.
std::array<double, 2> live_times_s(const Part& part) {
  const auto live_rows = [](const ReadBand& band) { return band.rows.live_rows; };
  const RowGroup& rows = std::ranges::max_element(part.plan.bands, {}, live_rows)->rows;
  const auto time_of = [&](std::uint64_t row) {
    RowBlock block;
    part.input->dataset().read_rows(row, 1, block);
    return block.time_s.front();
  };
  return {time_of(rows.live_rows > 0 ? rows.first_live_row : rows.first_row),
          time_of(rows.live_rows > 0 ? rows.last_live_row : rows.last_row)};
}

/// What the dishes recorded at a field's two ends wins over what the field states, if it is steady
/// and differs by more than its error.
SkyDirection pointing_of(const Field& field, const std::optional<RecordedPointing>& first,
                         const std::optional<RecordedPointing>& last) {
  const SkyDirection& stated = field.pointing ? *field.pointing : *field.direction;
  if (field.body || !first || !last) return stated;
  const std::array ends{first->direction, last->direction};
  const SkyDirection recorded = in_frame_of(mean_direction(ends), stated);
  const double error_rad = first->error_rad + separation_rad(ends[0], ends[1]);
  const double distance_rad = separation_rad(recorded, stated);
  return distance_rad > 2 * error_rad && distance_rad < pi / 2 ? recorded : stated;
}

/// For the parts of one input.
std::vector<SkyDirection> find_pointings(std::span<const Part> parts, const Observation& image) {
  std::vector<double> times_s;
  for (const Part& part : parts) {
    for (const double time_s : live_times_s(part)) times_s.push_back(time_s);
  }
  const auto recorded = parts.front().input->dataset().recorded_pointings(times_s);
  std::vector<SkyDirection> pointings;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const Field& field = parts[i].field;
    pointings.push_back(
        place_in(image, field, pointing_of(field, recorded[2 * i], recorded[2 * i + 1])));
  }
  return pointings;
}

std::shared_ptr<const Beamformer> beamformer_of(const Part& part) {
  const std::vector<double>& times_s = part.input->step_times_s();
  if (times_s.empty()) return {};
  const auto [first_s, last_s] = std::ranges::minmax(times_s);
  return part.input->dataset().beamformer(part.plan.field, first_s, last_s);
}

double lowest_channel_hz(const Input& input) {
  double lowest_hz = INFINITY;
  for (const auto& [id, setup] : input.setups()) {
    for (const Channel& channel : setup.channels)
      lowest_hz = std::min(lowest_hz, channel.nominal_hz);
  }
  return lowest_hz;
}

}  // namespace

Field located_field(Input& input, int id) {
  Field field = input.dataset().field(id);
  if (!field.direction) reject_input(input.path(), fmt::format("field {} {}", id, field.problem));
  if (!std::isfinite(field.direction->ra_rad) ||
      !(std::abs(field.direction->dec_rad) < pi / 2 + 1e-6)) {
    reject_input(input.path(), fmt::format("the phase centre of field {} is not a direction on the "
                                           "sky; repair it in the file",
                                           id));
  }
  if (field.direction->frame == "GAPPT" && field.direction->date_s == 0 &&
      !input.step_times_s().empty()) {
    field.direction->date_s = std::ranges::min(input.step_times_s());
    if (field.pointing) field.pointing->date_s = field.direction->date_s;
  }
  return field;
}

void choose_centre(std::span<const Part> parts, bool mosaic, Observation& observation) {
  const Part& first = parts.front();
  for (const Part& part : parts) check_same_body(first, part);
  SkyDirection frame = *first.field.direction;
  if (frame.frame == "GAPPT") frame.date_s = observation.start_time_s;
  observation.phase_centre = frame;
  if (first.field.body) {
    const auto start_s = [](const Part& part) { return part.plan.start_time_s(); };
    const Field& earliest = std::ranges::min_element(parts, {}, start_s)->field;
    const SkyDirection body =
        earliest.track(observation.start_time_s).value_or(earliest.body->direction);
    observation.body = {first.field.body->name, in_frame_of(body, frame)};
  }

  std::vector<SkyDirection> centres;
  for (const Part& part : parts) {
    const SkyDirection own = place_in(observation, part.field, *part.field.direction);
    if (std::ranges::none_of(centres, std::bind_front(same_place, own))) centres.push_back(own);
    const double distance_rad = separation_rad(own, centres.front());
    if (distance_rad < pi / 2) continue;
    reject_input(part.input->path(),
                 fmt::format("its phase centre is {} from that of {}, on the far side of the sky; "
                             "image them apart",
                             format_angle(distance_rad), first.input->path().string()));
  }
  observation.phase_centre = mosaic && centres.size() > 1 ? mean_direction(centres) : centres[0];
}

std::optional<Rephasing> rephasing_to(const Field& field, const Observation& image) {
  const SkyDirection& centre = image.phase_centre;
  const SkyDirection own = place_in(image, field, *field.direction);
  const double v_axis_rad =
      field.v_axis_rad + FrameConversion(*field.direction, centre).north_rad(*field.direction);
  if (v_axis_rad == 0 && same_place(own, centre)) return {};
  return Rephasing(own, centre, v_axis_rad);
}

static Sampling sampling_of(const Part& part, const Observation& image) {
  Sampling sampling{place_in(image, part.field, *part.field.direction)};
  std::vector<double> steps_s = part.input->step_times_s();
  std::ranges::sort(steps_s);
  std::adjacent_difference(steps_s.begin(), steps_s.end(), steps_s.begin());
  if (steps_s.size() > 1) {
    const auto middle = steps_s.begin() + std::ssize(steps_s) / 2;
    std::nth_element(steps_s.begin() + 1, middle, steps_s.end());
    sampling.integration_s = *middle;
  }
  std::map<double, double> width_at_hz;
  for (const ReadBand& band : part.plan.bands) {
    for (const Channel& channel : band.channels)
      width_at_hz[channel.frequency_hz()] = channel.width_hz;
  }
  for (const auto& [hz, width_hz] : width_at_hz) {
    sampling.frequencies_hz.push_back(hz);
    sampling.widths_hz.push_back(width_hz);
  }
  return sampling;
}

Instrument read_instrument(std::span<const Part> parts, const Observation& image, bool closes) {
  Instrument instrument{.telescope = parts.front().telescope, .lowest_hz = INFINITY};
  instrument.stations.resize(parts.back().number + 1);
  for (const Part& part : parts) instrument.samplings.push_back(sampling_of(part, image));
  for (const Part& part : parts) instrument.beam_offsets_rad.push_back(part.field.beam_offset_rad);
  for (auto begin = parts.begin(), end = begin; begin != parts.end(); begin = end) {
    end = std::ranges::upper_bound(parts, begin->number, {}, &Part::number);
    instrument.stations[begin->number] = begin->input->dataset().stations();
    std::ranges::copy(find_pointings({begin, end}, image),
                      std::back_inserter(instrument.pointings));
    for (const Part& part : std::span(begin, end))
      instrument.beamformers.push_back(beamformer_of(part));
    instrument.lowest_hz = std::min(instrument.lowest_hz, lowest_channel_hz(*begin->input));
    const std::string telescope = begin->input->dataset().telescope();
    if (lower_case(telescope) != lower_case(instrument.telescope))
      instrument.other_telescope = telescope;
    if (closes) begin->input->close();
  }
  const Part& first = parts.front();
  const char hand = first.input->setups().at(first.plan.bands.front().setup).correlations[0][0];
  instrument.circular_feeds = hand == 'R' || hand == 'L';
  return instrument;
}

}  // namespace uvsplat
