#include "engine/formats/fits/fits_wcs.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include <fmt/format.h>
#include <tab.h>
#include <wcs.h>
#include <wcsfix.h>
#include <wcshdr.h>
#include <wcsmath.h>

#include "engine/core/calendar.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/fits/fits_file.hpp"
#include "engine/formats/fits/fits_frames.hpp"
#include "engine/formats/fits/fits_units.hpp"

namespace uvsplat {
namespace {

constexpr std::size_t value_length = 72;
/// The bits of wcsprm::altlin.
constexpr int has_pc = 1;
constexpr int has_cd = 2;

void set_text(char* field, std::string_view text) {
  std::fill_n(field, value_length, '\0');
  text.copy(field, value_length - 1);
}

bool holds_number(std::string_view key) {
  const std::string_view stem = key.substr(0, key.find_last_not_of("0123456789_") + 1);
  constexpr std::array indexed{"CRVAL", "CRPIX", "CDELT", "CROTA", "CD", "PC", "PV"};
  constexpr std::array single{"LONPOLE", "LATPOLE", "RESTFRQ", "RESTFREQ", "RESTWAV"};
  return stem == key ? std::ranges::count(single, stem) > 0 : std::ranges::count(indexed, stem) > 0;
}

/// wcslib would pass over a number that is in quotes or badly written, and go on with its default.
std::string number_card(const FitsReader& file, const std::string& key) {
  if (const auto number = file.number(key)) return fmt::format("{:<8}= {:.17E}", key, *number);
  const std::size_t axis = key.find_first_of("123456789");
  if (file.text(key) && (key == "LONPOLE" || (axis != key.npos && key[axis] <= '2'))) {
    reject_input(file.path(), fmt::format("its {} is '{}'; give a number", key,
                                          printable(file.text(key).value_or(""))));
  }
  return {};
}

std::string cards_for_wcslib(const FitsReader& file, std::size_t axes) {
  char* text = nullptr;
  int count = 0;
  int status = 0;
  file.check(fits_hdr2str(file.get(), 1, nullptr, 0, &text, &count, &status), "read its header");
  const std::string header = printable(text);
  fits_free_memory(text, &status);
  // A compressed image's own NAXIS is that of its table.
  std::string cards = fmt::format("{:<80}", fmt::format("NAXIS   = {}", axes));
  for (std::size_t start = 0; start < header.size(); start += card_length) {
    std::string card = header.substr(start, card_length);
    const std::string key(trimmed(std::string_view(card).substr(0, 8)));
    if (key.starts_with("NAXIS") || key == "WCSAXES") continue;
    if (holds_number(key)) card = number_card(file, key);
    cards += fmt::format("{:<80}", card);
  }
  return cards;
}

std::shared_ptr<wcsprm> parse_header(const FitsReader& file, std::size_t axes) {
  std::string cards = cards_for_wcslib(file, axes);
  int rejected = 0;
  int count = 0;
  wcsprm* found = nullptr;
  const int status = wcspih(cards.data(), static_cast<int>(cards.size() / card_length), WCSHDR_all,
                            0, &rejected, &count, &found);
  std::shared_ptr<wcsprm> all(found, [count](wcsprm* list) mutable { wcsvfree(&count, &list); });
  if (status != 0) {
    reject_input(file.path(), fmt::format("its coordinates cannot be read ({}); mend their cards",
                                          wcshdr_errmsg[status]));
  }
  for (wcsprm& wcs : std::span(found, count)) {
    if (wcs.alt[0] == ' ' && std::cmp_greater_equal(wcs.naxis, axes)) return {std::move(all), &wcs};
  }
  return {};
}

std::shared_ptr<wcsprm> empty_wcs() {
  return {new wcsprm{.flag = -1}, [](wcsprm* wcs) {
            wcsfree(wcs);
            delete wcs;  // NOLINT(cppcoreguidelines-owning-memory)
          }};
}

/// The first four letters of a CTYPE, as the standard pads them.
std::string quantity_of(std::string type) {
  type.resize(4, '-');
  return type;
}

bool are_longitude_and_latitude(const std::string& first, const std::string& second) {
  const auto pair_up = [&](std::string_view longitude, std::string_view latitude) {
    const std::size_t stem = 4 - longitude.size();
    return first.ends_with(longitude) && second == first.substr(0, stem) + std::string(latitude);
  };
  return pair_up("RA--", "DEC-") || pair_up("LON", "LAT") || pair_up("LN", "LT");
}

std::string frame_of_longitude(const std::string& quantity) {
  if (quantity == "GLON") return "GALACTIC";
  if (quantity == "ELON") return "ECLIPTIC";
  return quantity == "SLON" ? "SUPERGALACTIC" : quantity;
}

/// The SI unit of a spectral CTYPE, which may be one of AIPS's.
std::optional<std::string> spectral_unit(std::string type) {
  if (type.starts_with("FELO")) return "m/s";
  // GILDAS's, which does not say by which definition.
  if (type == "VELOCITY") return {};
  type.resize(4);
  type.resize(9);
  std::array<char, value_length> unit{};
  if (spctyp(type.c_str(), nullptr, nullptr, nullptr, unit.data(), nullptr, nullptr, nullptr) != 0)
    return {};
  return unit.data();
}

}  // namespace

FitsWcs::FitsWcs(FitsReader& file, std::span<const long long> shape)
    : file_(file), shape_(shape.begin(), shape.end()), all_(parse_header(file, shape.size())) {
  if (!all_) {
    all_ = empty_wcs();
    check(wcsini(1, static_cast<int>(shape.size()), all_.get()), 0);
  }
  fill_in_defaults();
  datfix(all_.get());
}

void FitsWcs::fill_in_defaults() {
  wcsprm& wcs = *all_;
  // WSClean leaves it out, and at the north pole the standard's default would turn its image round.
  if (wcs.lonpole == UNDEFINED && file_.text("ORIGIN") == "WSClean" && type(0) == "RA---SIN")
    wcs.lonpole = 180;
  for (int axis = 0; axis < wcs.naxis; ++axis) {
    const std::string name = upper_case(trimmed(wcs.ctype[axis]));
    set_text(wcs.ctype[axis], name == "FREQUENCY" ? "FREQ" : name);
    set_text(wcs.cunit[axis], standard_unit(std::string(trimmed(wcs.cunit[axis]))));
    if (axis < 2) {
      const long long centre = shape_[axis] / 2;
      if (!has("CRPIX", axis)) wcs.crpix[axis] = static_cast<double>(centre + 1);
      continue;
    }
    if (!has("CRPIX", axis) && has("CRVAL", axis)) wcs.crpix[axis] = 1;
    // Writers leave the step of a single pixel at zero, and CD to the first two axes.
    const bool single = std::cmp_greater_equal(axis, shape_.size()) || shape_[axis] == 1;
    if (single && wcs.cdelt[axis] == 0) wcs.cdelt[axis] = 1e-30;
    double& diagonal = wcs.cd[axis * wcs.naxis + axis];
    if (diagonal == 0) diagonal = wcs.cdelt[axis];
  }
}

int FitsWcs::axes() const {
  return all_->naxis;
}

std::string FitsWcs::type(int axis) const {
  return all_->ctype[axis];
}

double FitsWcs::reference_pixel(int axis) const {
  return all_->crpix[axis] - 1;
}

double FitsWcs::date_s() const {
  return all_->mjdobs == UNDEFINED ? 0 : all_->mjdobs * day_s;
}

bool FitsWcs::has(std::string_view key, int axis) const {
  return file_.number(fmt::format("{}{}", key, axis + 1)).has_value();
}

bool FitsWcs::has_steps() const {
  const wcsprm& wcs = *all_;
  if ((wcs.altlin & (has_pc | has_cd)) == has_cd)
    return wcs.cd[0] != 0 || wcs.cd[1] != 0 || wcs.cd[wcs.naxis] != 0 || wcs.cd[wcs.naxis + 1] != 0;
  if (has("CDELT", 0) && has("CDELT", 1)) return wcs.cdelt[0] != 0 || wcs.cdelt[1] != 0;
  return std::abs(std::hypot(wcs.pc[0], wcs.pc[1]) - 1) > 1e-3;
}

void FitsWcs::check(int status, int axis) const {
  if (status == 0) return;
  reject_input(file_.path(),
               fmt::format("the coordinates of its axis {} ('{}') cannot be used ({}); mend that "
                           "axis's CTYPE, CUNIT, CRVAL and CDELT, or CD and PC",
                           axis + 1, type(axis), lower_case(wcs_errmsg[status])));
}

void FitsWcs::read_tables() const {
  wcsprm& wcs = *all_;
  if (wcs.nwtb == 0) return;
  int hdu = 0;
  fits_get_hdu_num(file_.get(), &hdu);
  int status = 0;
  // Each library declares this structure for itself.
  fits_read_wcstab(file_.get(), std::exchange(wcs.nwtb, 0), reinterpret_cast<wtbarr*>(wcs.wtb),
                   &status);
  file_.move_to(hdu - 1);
  file_.check(status, "read the table of its -TAB axis");
  for (tabprm& table : std::span(wcs.tab, wcs.ntab))
    file_.check(tabset(&table) == 0 ? 0 : BAD_TDIM, "use the table of its -TAB axis");
}

std::shared_ptr<wcsprm> FitsWcs::subset(std::vector<int> axes) const {
  const int first = axes.front();
  if (type(first).ends_with("-TAB")) read_tables();
  for (int& axis : axes) ++axis;
  auto count = static_cast<int>(axes.size());
  std::shared_ptr<wcsprm> part = empty_wcs();
  check(wcssub(1, all_.get(), &count, axes.data(), part.get()), first);
  return part;
}

std::optional<SkyMap> FitsWcs::sky() const {
  const std::array quantities{quantity_of(type(0)), quantity_of(type(1))};
  const bool swapped = are_longitude_and_latitude(quantities[1], quantities[0]);
  if (!(swapped || are_longitude_and_latitude(quantities[0], quantities[1])) || !has_steps())
    return {};
  std::shared_ptr<wcsprm> wcs = subset({0, 1});
  std::string unclear_projection;
  if (type(0).size() < 8 || type(1).size() < 8 || type(0).substr(4) != type(1).substr(4)) {
    const auto code = [&](int axis) {
      const std::string name = type(axis);
      return name.substr(std::min<std::size_t>(5, name.size()));
    };
    unclear_projection = fmt::format("'{}' and '{}'", code(0), code(1));
    for (const int axis : {0, 1}) set_text(wcs->ctype[axis], quantities.at(axis) + "-SIN");
  }
  check(wcsset(wcs.get()), 0);
  if (wcs->lng < 0 || wcs->lat < 0) check(WCSERR_BAD_CTYPE, 0);
  const std::array sides{static_cast<int>(shape_[0]), static_cast<int>(shape_[1])};
  cylfix(sides.data(), wcs.get());
  check(wcsset(wcs.get()), 0);

  const FitsFrame cards = read_frame(file_);
  SkyDirection frame = cards.direction(0, 0);
  const std::string& longitude = quantities.at(swapped ? 1 : 0);
  if (longitude != "RA--") {
    frame = {0, 0, frame_of_longitude(longitude),
             longitude == "ELON" ? cards.equinox : std::nullopt};
  }
  if (frame.frame == "GAPPT") frame.date_s = date_s();
  const bool unnamed = longitude == "RA--" && cards.system.empty() && !cards.equinox;
  return SkyMap(file_.path(), std::move(wcs), std::move(frame),
                {std::move(unclear_projection), unnamed});
}

double FitsWcs::plain_scale_rad() const {
  const wcsprm& wcs = *all_;
  const std::array unit_deg{unit_factor(wcs.cunit[0], "deg"), unit_factor(wcs.cunit[1], "deg")};
  if (!has_steps() || !unit_deg[0] || !unit_deg[1]) return 0;
  const auto step = [&](int i, int j) {
    const int element = i * wcs.naxis + j;
    const bool from_cd = (wcs.altlin & (has_pc | has_cd)) == has_cd;
    return unit_deg.at(i).value_or(1) *
           (from_cd ? wcs.cd[element] : wcs.cdelt[i] * wcs.pc[element]);
  };
  // Many writers give every plain array a step of one.
  if (step(0, 0) == 1 && step(1, 1) == 1) return 0;
  constexpr double tolerance = 1e-6;
  const double scale_deg = std::abs(step(1, 1));
  if (std::hypot(step(0, 1), step(1, 0), std::abs(step(0, 0)) - scale_deg) >
          tolerance * scale_deg ||
      std::abs(wcs.crota[1]) * degree_rad > tolerance) {
    reject_input(file_.path(),
                 "its pixels are rotated or not square, and have no place on the sky; give it "
                 "axes such as RA---SIN and DEC--SIN, or no CDELT");
  }
  return scale_deg * degree_rad;
}

std::vector<double> FitsWcs::values(int axis, std::span<const double> pixels,
                                    const std::string& unit) const {
  const std::shared_ptr<wcsprm> wcs = subset({axis});
  check(wcsset(wcs.get()), axis);
  const std::optional<double> factor = unit_factor(wcs->cunit[0], unit);
  if (!factor) check(WCSERR_BAD_COORD_TRANS, axis);
  std::vector<double> result;
  result.reserve(pixels.size());
  for (const double pixel : pixels) {
    const double place = pixel + 1;
    double plane = 0;
    double phi = 0;
    double theta = 0;
    double world = 0;
    int invalid = 0;
    check(wcsp2s(wcs.get(), 1, 1, &place, &plane, &phi, &theta, &world, &invalid), axis);
    result.push_back(world * factor.value_or(1));
  }
  return result;
}

bool FitsWcs::is_spectral(int axis) const {
  return spectral_unit(type(axis)).has_value();
}

std::vector<double> FitsWcs::frequencies_hz(int axis, std::span<const double> pixels) const {
  // This settles what the velocities of AIPS's axes are, and does nothing to the others.
  std::array<char, 9> standard{};
  std::array<char, 9> frame{};
  std::string name = type(axis);
  if (spcaips(name.c_str(), all_->velref, standard.data(), frame.data()) == 0)
    name = standard.data();
  name.resize(4);
  const std::string unit = spectral_unit(name).value_or("");
  const bool needs_rest = unit == "m/s" || unit.empty();
  if ((needs_rest && all_->restfrq <= 0 && all_->restwav <= 0) ||
      (!has("CRVAL", axis) && !type(axis).ends_with("-TAB"))) {
    return {};
  }
  std::vector<double> result = values(axis, pixels, unit);
  if (!std::ranges::all_of(result, [](double value) { return std::isfinite(value); }))
    check(WCSERR_BAD_WORLD, axis);
  if (name == "FREQ") return result;
  for (double& value : result) {
    spxprm all_kinds{};
    const int status = specx(name.c_str(), value, all_->restfrq, all_->restwav, &all_kinds);
    if (status != 0) check(WCSERR_BAD_WORLD, axis);
    value = all_kinds.freq;
  }
  return result;
}

}  // namespace uvsplat
