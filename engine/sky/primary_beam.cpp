#include "engine/sky/primary_beam.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>
#include <utility>

#include <erfa.h>
#include <erfam.h>
#include <fmt/core.h>

#include "engine/core/calendar.hpp"
#include "engine/core/error.hpp"
#include "engine/core/frames.hpp"
#include "engine/core/text.hpp"
#include "engine/sky/telescopes/beam_choice.hpp"

namespace uvsplat {
namespace {

/// An evenly lit dish has a half-power width of this many wavelengths over its diameter.
constexpr double airy_width = 1.029;
/// A Gaussian's transform falls to 1e-6 at this over its width.
constexpr double gaussian_reach = 2;

double exact_jinc(double x) {
  return x == 0 ? 1 : 2 * j1(x) / x;
}

double jinc(double x) {
  constexpr double steps_per_unit = 256;
  static const auto table = [] {
    std::vector<double> values(1 << 14);
    for (int i = 0; i < std::ssize(values); ++i) values[i] = exact_jinc(i / steps_per_unit);
    return values;
  }();
  const double place = x * steps_per_unit;
  if (place + 1 >= static_cast<double>(table.size())) return exact_jinc(x);
  const auto entry = static_cast<int>(place);
  return table[entry] + (place - entry) * (table[entry + 1] - table[entry]);
}

struct Optics {
  double lit_share =
      1;  ///< The diameter of an evenly lit dish with the same beam, over the real one.
  double blockage_m = 0;
};

/// ALMA's are those of CASA's model.
Optics default_optics(std::string_view telescope) {
  const std::string name = lower_case(telescope);
  if (name == "alma" || name == "aca") return {10.7 / 12, 0.75};
  if (name == "vla" || name == "evla" || name == "jvla") return {1, 2.35};
  return {};
}

bool is_on_earth(const Station& station) {
  const auto [x, y, z] = station.position_m;
  return std::abs(std::hypot(x, y, z) - 6.37e6) < 1e5;
}

}  // namespace

class PrimaryBeam::Patterns final : public BeamPatterns {
 public:
  Patterns(const PrimaryBeam& beam, const SampleSet& samples, Product product,
           std::span<const double> band_hz)
      : beam_(beam), product_(product) {
    std::map<std::int64_t, std::set<double>> steps;
    for (const SampleChunk& chunk : samples) {
      for (const double hz : chunk.frequency_hz) steps[frequency_step(hz)].insert(hz);
      for_each_view(chunk, [&](const View& view) {
        if (number_of_view_.try_emplace(view, views_.size()).second) views_.push_back(view);
      });
    }
    for (const double hz : band_hz) {
      if (const auto step = steps.find(frequency_step(hz)); step != steps.end())
        step->second.insert(hz);
    }
    for (const auto& [step, all_hz] : steps) {
      number_of_step_[step] = static_cast<int>(frequencies_hz_.size());
      frequencies_hz_.push_back((*all_hz.begin() + *all_hz.rbegin()) / 2);
    }
  }

  int count() const override { return static_cast<int>(views_.size() * frequencies_hz_.size()); }

  PatternMap map(const SampleChunk& chunk) const override {
    PatternMap map;
    for (const double hz : chunk.frequency_hz)
      map.of_channel.push_back(number_of_step_.at(frequency_step(hz)));
    for_each_view(chunk, [&](const View& view) {
      map.of_row.push_back(static_cast<int>(number_of_view_.at(view) * frequencies_hz_.size()));
    });
    return map;
  }

  double reach_wavelengths(int pattern) const override {
    const auto [view, hz] = parts_of(pattern);
    if (beam_.file_ || beam_.gaussian_ || beam_.measured_)
      return gaussian_reach / beam_.width_rad(hz, view.larger_m);
    return (view.smaller_m + view.larger_m) / 2 * hz / light_speed_m_s;
  }

  void evaluate(int pattern, std::span<const double> l, std::span<const double> m,
                std::span<float> values) const override {
    const auto [view, hz] = parts_of(pattern);
    const Aim& aim = beam_.aims_[view.aim];
    const Rephasing to_pointing(beam_.observation_.phase_centre, aim.direction);
    const std::complex<double> turn =
        std::polar(1.0, view.rotation * beam_.options_.rotation_step_rad);
    const auto on_dish = [&](const Uvw& direction) {
      const Uvw turned = to_pointing.turned(direction);
      return turn * std::complex(turned.u, turned.v);
    };
    const std::array axes{on_dish({1, 0, 0}), on_dish({0, 1, 0}), on_dish({0, 0, 1})};
    float* value = values.data();
    for (const double north : m) {
      for (const double east : l) {
        const double n = std::sqrt(std::max(1 - east * east - north * north, 0.0));
        *value++ = static_cast<float>(
            power(view, hz, east * axes[0] + north * axes[1] + n * axes[2] - aim.offset_rad));
      }
    }
  }

 private:
  /// What a row's pattern depends on.
  struct View {
    std::size_t aim = 0;
    double smaller_m = 0;
    double larger_m = 0;
    int rotation = 0;  ///< In steps.

    auto operator<=>(const View&) const = default;
  };

  std::pair<View, double> parts_of(int pattern) const {
    return {views_[pattern / frequencies_hz_.size()],
            frequencies_hz_[pattern % frequencies_hz_.size()]};
  }

  std::int64_t frequency_step(double hz) const {
    return std::llround(std::log(hz / beam_.observation_.centre_frequency_hz) /
                        beam_.options_.frequency_step);
  }

  template <class Visitor>
  void for_each_view(const SampleChunk& chunk, Visitor&& visit) const {
    View view{beam_.aim_of_pointing_.at(chunk.pointing)};
    const Aim& aim = beam_.aims_[view.aim];
    const std::optional<Site>& site = beam_.turning_at_[chunk.input];
    const bool turns = site && (beam_.file_ || aim.offset_rad != 0.0);
    for (std::size_t row = 0; row < chunk.rows(); ++row) {
      if (!beam_.file_ && !beam_.measured_) {
        const double first = beam_.diameter_m(chunk.input, chunk.antenna1[row]);
        const double second = beam_.diameter_m(chunk.input, chunk.antenna2[row]);
        std::tie(view.smaller_m, view.larger_m) = std::minmax(first, second);
      }
      if (turns && (row == 0 || chunk.time_s[row] != chunk.time_s[row - 1])) {
        view.rotation =
            static_cast<int>(std::lround(aim.parallactic_angle_rad(*site, chunk.time_s[row]) /
                                         beam_.options_.rotation_step_rad));
      }
      visit(view);
    }
  }

  /// `offset` is east + i · north, in the dish's own frame.
  double power(const View& view, double hz, std::complex<double> offset) const {
    if (beam_.file_) return beam_.file_->power(product_, hz, offset.real(), offset.imag());
    const double sine = std::sqrt(std::norm(offset));
    const double first = beam_.voltage(hz, view.smaller_m, sine);
    return first *
           (view.larger_m == view.smaller_m ? first : beam_.voltage(hz, view.larger_m, sine));
  }

  const PrimaryBeam& beam_;
  Product product_;
  std::vector<View> views_;
  std::map<View, std::size_t> number_of_view_;
  std::vector<double> frequencies_hz_;
  std::map<std::int64_t, int> number_of_step_;
};

PrimaryBeam::PrimaryBeam(const BeamOptions& options, Instrument instrument,
                         const Observation& observation, const std::vector<Product>& products)
    : options_(options),
      instrument_(std::move(instrument)),
      observation_(observation),
      gaussian_(lower_case(options.model) == "gaussian"),
      turning_at_(instrument_.stations.size()) {
  find_aims();
  const BeamKind kind = choose_beam(options, instrument_, observation);
  if (kind == BeamKind::measured_dish) {
    measured_ = MeasuredDish::of(instrument_, observation);
  } else if (kind != BeamKind::file) {
    choose_optics();
  } else {
    const double half_band_hz = observation.bandwidth_hz / 2;
    file_.emplace(options.model, products)
        .check_covers(observation.centre_frequency_hz - half_band_hz,
                      observation.centre_frequency_hz + half_band_hz);
  }
  const bool is_round =
      !file_ && std::ranges::all_of(aims_, [](const Aim& aim) { return aim.offset_rad == 0.0; });
  if (!is_round && options.rotation_step_rad > 0) find_sites();
}

void PrimaryBeam::choose_optics() {
  const Optics optics = default_optics(instrument_.telescope);
  if (!options_.blockage_m) options_.blockage_m = optics.blockage_m;
  for (std::vector<Station>& stations : instrument_.stations) {
    for (Station& station : stations) station.diameter_m *= optics.lit_share;
  }
  if (!gaussian_ && *options_.blockage_m >= smallest_diameter_m()) {
    throw UsageError(
        fmt::format("a blockage of {:g} m covers a dish of {:g} m; give a smaller "
                    "--dish-blockage",
                    *options_.blockage_m, smallest_diameter_m()));
  }
}

void PrimaryBeam::find_aims() {
  // Sub-bands and days on one field differ by less, and share their patterns.
  constexpr double tolerance_rad = 0.01 * arcsec_rad;
  const double start_s =
      iso_date(observation_.start_time_s).empty() ? j2000_s : observation_.start_time_s;
  const FrameConversion to_date(observation_.phase_centre, {0, 0, "GAPPT", std::nullopt, start_s});
  const double origin_rad = sidereal_time_rad(start_s) - earth_rotation_rad(start_s);
  instrument_.beam_offsets_rad.resize(instrument_.pointings.size());
  for (std::size_t i = 0; i < instrument_.pointings.size(); ++i) {
    const SkyDirection& direction = instrument_.pointings[i];
    const std::complex<double> offset_rad = instrument_.beam_offsets_rad[i];
    if (std::isnan(offset_rad.real())) {
      throw InputError(
          "the rows of a field have several beam offsets, or one that the FEED table lacks, so no "
          "one primary beam serves them; split the data by feed");
    }
    const auto same = std::ranges::find_if(aims_, [&](const Aim& aim) {
      return aim.offset_rad == offset_rad &&
             separation_rad(aim.direction, direction) < tolerance_rad;
    });
    aim_of_pointing_.push_back(same - aims_.begin());
    if (same != aims_.end()) continue;
    SkyDirection of_date = to_date(direction);
    of_date.ra_rad -= origin_rad;
    aims_.push_back({direction, offset_rad, of_date, to_date.north_rad(direction)});
  }
}

void PrimaryBeam::find_sites() {
  for (std::size_t input = 0; input < turning_at_.size(); ++input) {
    const std::vector<Station>& stations = instrument_.stations[input];
    const auto station = std::ranges::find_if(stations, is_on_earth);
    if (station == stations.end()) {
      throw InputError(
          "the data do not say where on Earth their antennas stand, so the beam cannot turn with "
          "the parallactic angle; repair the antenna table, or give --beam-rotation-step 0deg");
    }
    if (station->equatorial) continue;
    Site& site = turning_at_[input].emplace();
    std::array<double, 3> position_m = station->position_m;
    double height_m = 0;
    eraGc2gd(ERFA_WGS84, position_m.data(), &site.longitude_rad, &site.latitude_rad, &height_m);
  }
}

double PrimaryBeam::diameter_m(std::size_t input, int antenna) const {
  if (options_.diameter_m > 0) return options_.diameter_m;
  const std::vector<Station>& stations = instrument_.stations.at(input);
  if (antenna >= 0 && antenna < std::ssize(stations) && stations[antenna].diameter_m > 0)
    return stations[antenna].diameter_m;
  throw InputError(fmt::format(
      "the data give no dish diameter for antenna {}; add --dish-diameter, in metres", antenna));
}

double PrimaryBeam::smallest_diameter_m() const {
  if (file_ || measured_) return 0;
  double smallest = std::numeric_limits<double>::infinity();
  for (const std::vector<Station>& stations : instrument_.stations) {
    for (const Station& station : stations) {
      if (station.diameter_m > 0) smallest = std::min(smallest, station.diameter_m);
    }
  }
  return options_.diameter_m > 0 || std::isinf(smallest) ? diameter_m(0, 0) : smallest;
}

double PrimaryBeam::width_rad(double hz, double diameter_m) const {
  if (measured_) return measured_->width_rad(hz);
  return file_ ? file_->width_rad(hz) : airy_width * light_speed_m_s / (hz * diameter_m);
}

double PrimaryBeam::voltage(double hz, double diameter_m, double sine) const {
  if (measured_) return measured_->voltage(hz, sine);
  if (gaussian_) return std::exp2(-2 * std::pow(sine / width_rad(hz, diameter_m), 2));
  const double x = sine * hz * (pi / light_speed_m_s);
  const double hole_m = options_.blockage_m.value_or(0);
  const double whole = diameter_m * diameter_m;
  const double hole = hole_m * hole_m;
  return (whole * jinc(diameter_m * x) - hole * jinc(hole_m * x)) / (whole - hole);
}

double PrimaryBeam::Aim::parallactic_angle_rad(const Site& site, double time_s) const {
  const double hour_angle_rad = earth_rotation_rad(time_s) + site.longitude_rad - of_date.ra_rad;
  return eraAnpm(eraHd2pa(hour_angle_rad, of_date.dec_rad, site.latitude_rad) - north_rad);
}

std::string PrimaryBeam::describe() const {
  const double hz = observation_.centre_frequency_hz;
  if (measured_) {
    return fmt::format("{}, about {} wide at {}; {}", measured_->name(),
                       format_angle(width_rad(hz, 0)), format_frequency(hz), measured_->limits());
  }
  const double diameter = smallest_diameter_m();
  std::string text =
      file_ ? options_.model
            : fmt::format("{} for {:.3g} m", gaussian_ ? "Gaussian" : "Airy", diameter);
  if (!file_ && !gaussian_ && options_.blockage_m > 0.0)
    text += fmt::format(" with {:g} m blocked", options_.blockage_m.value_or(0));
  return fmt::format("{}, about {} wide at {}", text, format_angle(width_rad(hz, diameter)),
                     format_frequency(hz));
}

std::vector<DirectionCosines> PrimaryBeam::pointings() const {
  std::vector<DirectionCosines> places(aims_.size());
  std::ranges::transform(aims_, places.begin(), [&](const Aim& aim) {
    const std::complex<double> offset = aim.offset_rad;
    return cosines_of(direction_at(offset.real(), offset.imag(), aim.direction),
                      observation_.phase_centre);
  });
  return places;
}

std::vector<double> PrimaryBeam::voltages(std::size_t input, std::size_t pointing, double time_s,
                                          double hz,
                                          std::span<const SkyDirection> directions) const {
  const Aim& aim = aims_[aim_of(pointing)];
  const std::optional<Site>& site = turning_at_.at(input);
  const std::complex<double> turn =
      std::polar(1.0, site ? aim.parallactic_angle_rad(*site, time_s) : 0);
  const std::vector<Station>& stations = instrument_.stations[input];
  std::vector<double> values(stations.size() * directions.size());
  for (std::size_t i = 0; i < directions.size(); ++i) {
    const auto [l, m, n] = cosines_of(directions[i], aim.direction);
    if (n <= 0) continue;
    const double sine = std::abs(turn * std::complex(l, m) - aim.offset_rad);
    for (int antenna = 0; antenna < std::ssize(stations); ++antenna) {
      // An antenna table may have blank rows, which no sample uses.
      const bool has_size = options_.diameter_m > 0 || stations[antenna].diameter_m > 0;
      values[antenna * directions.size() + i] =
          voltage(hz, has_size ? diameter_m(input, antenna) : smallest_diameter_m(), sine);
    }
  }
  return values;
}

double PrimaryBeam::field_rad() const {
  double farthest = 0;
  for (const auto [l, m, n] : pointings())
    farthest = std::max({farthest, std::abs(l), std::abs(m)});
  const double lowest_hz = observation_.centre_frequency_hz - observation_.bandwidth_hz / 2;
  return std::min(2 * (farthest + width_rad(lowest_hz, smallest_diameter_m())), 2.0);
}

std::shared_ptr<const BeamPatterns> PrimaryBeam::patterns_of(
    const SampleSet& samples, Product product, std::span<const double> band_hz) const {
  return std::make_shared<Patterns>(*this, samples, product, band_hz);
}

}  // namespace uvsplat
