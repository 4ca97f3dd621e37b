#include "engine/sky/telescopes/measured_dish.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "engine/core/calendar.hpp"
#include "engine/core/units.hpp"
#include "engine/sky/telescopes/coefficients.hpp"

namespace uvsplat {
namespace embedded {
extern const std::string_view beams_atca, beams_gmrt, beams_meerkat_l, beams_meerkat_uhf, beams_vla,
    beams_vla_before_2010;
}

namespace {

/// Turns radians × Hz into arcminutes × GHz.
constexpr double table_units = 1e-9 / (60 * arcsec_rad);

enum class Dish { unknown, askap, atca, gmrt, meerkat, vla };

Dish dish_of(std::string_view telescope) {
  const std::string name = lower_case(telescope);
  if (name.starts_with("askap")) return Dish::askap;
  if (name == "atca") return Dish::atca;
  if (name == "gmrt" || name == "ugmrt") return Dish::gmrt;
  if (name == "meerkat") return Dish::meerkat;
  return name == "vla" || name == "evla" || name == "jvla" ? Dish::vla : Dish::unknown;
}

/// The voltage of an aperture that is lit as a cosine, at so many half-power widths.
double cosine_taper_voltage(double widths) {
  const double s = 1.18896478 * widths;
  return std::abs(s - 0.5) < 1e-7 ? pi / 4 : std::cos(pi * s) / (1 - 4 * s * s);
}

}  // namespace

bool MeasuredDish::knows(std::string_view telescope) {
  return dish_of(telescope) != Dish::unknown;
}

std::optional<MeasuredDish> MeasuredDish::of(const Instrument& instrument,
                                             const Observation& observation) {
  const double hz = observation.centre_frequency_hz;
  // A fit says little about another receiver.
  const auto if_near = [&](const MeasuredDish& dish) -> std::optional<MeasuredDish> {
    constexpr double max_ratio = 1.5;
    if (std::abs(std::log(dish.nearest_row(hz).hz / hz)) > std::log(max_ratio)) return {};
    return dish;
  };
  const std::string main_lobe = "a round fit to the main lobe, without squint or sidelobes";
  const std::string no_squint = "round, so without the squint and the ellipticity of a few percent";
  switch (dish_of(instrument.telescope)) {
    case Dish::askap:
      // 1.09 λ / 12 m is 93.61′ at 1 GHz.
      return if_near({Shape::gaussian, "1200 78.01",
                      "ASKAP, ASKAPsoft's Gaussian of 1.09 wavelengths / 12 m",
                      "rough, as each formed beam has a shape of its own"});
    case Dish::atca:
      return if_near({Shape::inverse_polynomial, embedded::beams_atca,
                      "ATCA, the polynomials of CASA and MIRIAD", main_lobe});
    case Dish::gmrt:
      return if_near(
          {Shape::polynomial, embedded::beams_gmrt, "GMRT, NCRA's polynomials of 2023", main_lobe});
    case Dish::meerkat:
      // The bands overlap. L starts at 856 MHz, and S at 1750 MHz.
      if (instrument.lowest_hz > 1.74e9) {
        return if_near({Shape::cosine_taper, "2600 33.17", "MeerKAT S band, a cosine taper",
                        "rough, as its width is scaled from the L band's"});
      }
      if (instrument.lowest_hz < 0.85e9) {
        return if_near({Shape::cosine_taper, embedded::beams_meerkat_uhf,
                        "MeerKAT UHF band, a cosine taper with katbeam's widths", no_squint});
      }
      return if_near({Shape::cosine_taper, embedded::beams_meerkat_l,
                      "MeerKAT L band, a cosine taper with katbeam's widths", no_squint});
    case Dish::vla:
      if (const std::string date = iso_date(observation.start_time_s);
          lower_case(instrument.telescope) == "vla" && !date.empty() && date < "2010") {
        return if_near({Shape::polynomial, embedded::beams_vla_before_2010,
                        "VLA before 2010, Perley's polynomials in AIPS", main_lobe});
      }
      return if_near({Shape::polynomial, embedded::beams_vla,
                      "VLA, Perley's polynomials (EVLA Memo 195)", main_lobe});
    case Dish::unknown:
      break;
  }
  return {};
}

MeasuredDish::MeasuredDish(Shape shape, std::string_view table, std::string name,
                           std::string limits)
    : shape_(shape), name_(std::move(name)), limits_(std::move(limits)) {
  for (const std::vector<double>& numbers : coefficient_rows(table)) {
    Row row{.hz = numbers.front() * 1e6};
    const std::size_t count = numbers.size() - 1;
    if (shape == Shape::cosine_taper || shape == Shape::gaussian) {
      const double sum = std::accumulate(numbers.begin() + 1, numbers.end(), 0.0);
      row.width = sum / static_cast<double>(count) * row.hz / 1e9;
    } else {
      constexpr std::array scales{1e-3, 1e-7, 1e-10, 1e-13};
      for (std::size_t i = 0; i < count; ++i) row.terms.at(i) = numbers[i + 1] * scales.at(i);
      find_width_and_tail(row);
    }
    rows_.push_back(row);
  }
}

double MeasuredDish::fitted_power(const Row& row, double x) const {
  const auto& [a, b, c, d] = row.terms;
  const double sum = 1 + x * (a + x * (b + x * (c + x * d)));
  return shape_ == Shape::inverse_polynomial ? 1 / sum : sum;
}

// Beyond its data a polynomial goes negative or turns up again, and a cut would ring on the uv
// plane. So a Gaussian takes over, with the same value and slope.
void MeasuredDish::find_width_and_tail(Row& row) const {
  constexpr double lowest_power = 0.05;
  const auto power = [&](double x) { return fitted_power(row, x); };
  double x = 0;
  while (power(x + 1) > 0.5) ++x;
  const double half_x = x + (power(x) - 0.5) / (power(x) - power(x + 1));
  row.width = 2 * std::sqrt(half_x);
  const auto decay = [&] { return std::log(power(x - 0.5) / power(x + 0.5)); };
  const double slowest_decay = 0.5 * std::numbers::ln2 / half_x;
  while (power(x) > lowest_power && decay() > slowest_decay) x += 4;
  row.tail_x = x;
  row.tail_decay = decay();
}

const MeasuredDish::Row& MeasuredDish::nearest_row(double hz) const {
  const auto above = std::ranges::lower_bound(rows_, hz, {}, &Row::hz);
  if (above == rows_.begin()) return *above;
  const Row& below = *(above - 1);
  return above == rows_.end() || hz * hz < below.hz * above->hz ? below : *above;
}

double MeasuredDish::width_at(double hz) const {
  const auto above = std::ranges::lower_bound(rows_, hz, {}, &Row::hz);
  // Neighbouring polynomials may be of two receivers, so they are not blended.
  if (shape_ != Shape::cosine_taper || above == rows_.begin() || above == rows_.end())
    return nearest_row(hz).width;
  const Row& below = *(above - 1);
  return std::lerp(below.width, above->width, (hz - below.hz) / (above->hz - below.hz));
}

double MeasuredDish::width_rad(double hz) const {
  return width_at(hz) / (hz * table_units);
}

double MeasuredDish::voltage(double hz, double sine) const {
  if (shape_ == Shape::cosine_taper) return cosine_taper_voltage(sine / width_rad(hz));
  if (shape_ == Shape::gaussian) return std::exp2(-2 * std::pow(sine / width_rad(hz), 2));
  const Row& row = nearest_row(hz);
  const double x = std::pow(sine * hz * table_units, 2);
  if (x <= row.tail_x) return std::sqrt(fitted_power(row, x));
  return std::sqrt(fitted_power(row, row.tail_x) * std::exp(row.tail_decay * (row.tail_x - x)));
}

}  // namespace uvsplat
