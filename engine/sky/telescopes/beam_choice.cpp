#include "engine/sky/telescopes/beam_choice.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/formats/fits/effect_cards.hpp"
#include "engine/sky/telescopes/measured_dish.hpp"

namespace uvsplat {
namespace {

bool is_modelled_array(std::string_view telescope) {
  return lower_case(telescope) == "lofar" || lower_case(telescope) == "mwa";
}

/// The OVRO-LWA's sets carry the name of an earlier array at its site.
bool has_no_dishes(std::string_view telescope) {
  constexpr auto starts = std::to_array<std::string_view>(
      {"aartfaac", "aavs", "eda", "lofar", "lwa", "mwa", "nenufar", "ovro-lwa", "ovro_lwa",
       "ovro_mma", "paper", "ska-low", "ska1-low"});
  const std::string name = lower_case(telescope);
  return std::ranges::any_of(starts,
                             [&](std::string_view start) { return name.starts_with(start); });
}

void check_has_dishes(const std::string& telescope) {
  if (!has_no_dishes(telescope)) return;
  throw InputError(fmt::format(
      "{} is an aperture array, so a dish's pattern would give wrong fluxes; {}", telescope,
      is_modelled_array(telescope) ? "use --primary-beam auto, on its data alone"
                                   : "its own beam is not built in, so give that as --primary-beam "
                                     "FILE.fits, or as --aterms for one field"));
}

[[noreturn]] void reject_auto(const Instrument& instrument, const Observation& observation) {
  std::string cause;
  if (!instrument.other_telescope.empty()) {
    cause = fmt::format(
        "the inputs are from both '{}' and '{}', and --primary-beam auto takes one telescope's "
        "beam",
        instrument.telescope, instrument.other_telescope);
  } else if (MeasuredDish::knows(instrument.telescope)) {
    cause = fmt::format("no beam of {} is built in near {}", instrument.telescope,
                        format_frequency(observation.centre_frequency_hz));
  } else {
    cause = fmt::format(
        "no beam is built in for the telescope '{}', only for ALMA, ASKAP, ATCA, GMRT, LOFAR, "
        "MeerKAT, MWA and VLA",
        instrument.telescope);
  }
  throw InputError(cause + "; give --primary-beam airy, gaussian or a FITS file");
}

}  // namespace

BeamKind choose_beam(const BeamOptions& options, const Instrument& instrument,
                     const Observation& observation) {
  if (names_beam_file(options.model)) return BeamKind::file;
  const std::string model = lower_case(options.model);
  const bool wants_own = model != "airy" && model != "gaussian";
  if (wants_own && instrument.other_telescope.empty()) {
    const std::string telescope = lower_case(instrument.telescope);
    if (telescope == "alma" || telescope == "aca") return BeamKind::ideal_dish;
    const bool is_array = is_modelled_array(telescope);
    if (is_array || MeasuredDish::of(instrument, observation)) {
      require(
          options.diameter_m == 0 && !options.blockage_m,
          fmt::format(
              "--dish-diameter and --dish-blockage do not change the beam of {}; leave them out{}",
              instrument.telescope, is_array ? "" : ", or use --primary-beam airy"));
      return is_array ? BeamKind::aperture_array : BeamKind::measured_dish;
    }
  }
  check_has_dishes(instrument.telescope);
  check_has_dishes(instrument.other_telescope);
  if (wants_own && model != mosaic_beam_model) reject_auto(instrument, observation);
  return BeamKind::ideal_dish;
}

}  // namespace uvsplat
