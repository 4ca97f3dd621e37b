#include "engine/formats/uvfits/idi_conventions.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "engine/core/calendar.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"

namespace uvsplat {
namespace {

/// DiFX scales its cross-correlations as the VLBA's first correlator did, and this undoes that. The
/// constants are those of casacore's converter.
double difx_factor(int levels1, int levels2, bool van_vleck_applied) {
  constexpr double fft_gain = 5.36 * 0.87890625;
  const auto [fewer, more] = std::minmax(levels1, levels2);
  if ((fewer != 2 && fewer != 4) || (more != 2 && more != 4)) return 1;
  const double gamma = (more == 4 ? 3.335875 : 1) * 64 / 63;
  const double greatest_product = more == 2 ? 1 : fewer == 4 ? 4.3048 : 5.8784;
  const double efficiency = van_vleck_applied ? 1 : more == 4 ? 0.882518 : 2 / pi;
  return gamma * gamma / (fft_gain * greatest_product * efficiency);
}

}  // namespace

IdiConventions::IdiConventions(FitsReader& file, const GroupLayout& layout) : layout_(layout) {
  const auto word = [&](const char* card) { return upper_case(file.text(card).value_or("")); };
  file.move_to(0);
  const bool from_vlba = word("CORRELAT") == "VLBA";
  from_difx_ = word("CORRELAT") == "DIFX";
  summed_values_ = from_vlba && file.number("FXCORVER") >= 4.17;
  van_vleck_applied_ = file.number("VANVLECK").value_or(0) != 0;

  file.move_to(layout.header_hdu);
  weighted_values_ =
      word("WEIGHTYP").empty() ? from_vlba || from_difx_ : word("WEIGHTYP") == "CORRELAT";
  if (weighted_values_ && file.number("VIS_SCAL") > 0) value_scale_ = *file.number("VIS_SCAL");

  if (file.move_to("ARRAY_GEOMETRY")) {
    const std::string system = word("TIMESYS").empty() ? word("TIMSYS") : word("TIMESYS");
    atomic_time_ = system == "IAT" || system == "TAI";
  }
  std::vector<std::string_view> tables;
  for (const char* name :
       {"BANDPASS", "BASELINE", "CALIBRATION", "GAIN_CURVE", "PHASE-CAL", "SYSTEM_TEMPERATURE"}) {
    if (file.move_to(name) && file.rows() > 0) tables.emplace_back(name);
  }
  ignored_tables_ = fmt::format("{}", fmt::join(tables, ", "));
}

double IdiConventions::utc_s(double stored_s) const {
  const bool is_date = stored_s > 0 && stored_s < 1e10;
  if (!atomic_time_ || !is_date) return stored_s;
  return stored_s - tai_less_utc_s(stored_s - tai_less_utc_s(stored_s));
}

void IdiConventions::convert(const std::byte* group, const GroupLabels& labels,
                             const Subarray& subarray, const Tuning& tuning, IndexRange channels,
                             std::size_t row, VisBlock& block) const {
  double interval_s =
      layout_.interval.present() ? decode_number(layout_.interval.terms.front(), group) : 0;
  if (!(interval_s > 0)) interval_s = 1;
  double factor = 1 / value_scale_;
  if (weighted_values_ && summed_values_) factor /= interval_s;
  if (from_difx_) {
    const auto levels = [&](int antenna) {
      const auto found = subarray.antennas.find(antenna);
      return found == subarray.antennas.end() ? 0 : found->second.levels;
    };
    factor *= difx_factor(levels(labels.antenna1), levels(labels.antenna2), van_vleck_applied_);
  }
  std::size_t at = row * block.row_size();
  for (int channel = channels.begin; channel < channels.end; ++channel) {
    const double width_hz = std::abs(tuning.step_hz[channel / layout_.frequency.length]);
    for (std::size_t i = 0; i < block.correlations.size(); ++i, ++at) {
      const double divisor = weighted_values_ && block.weight[at] > 0 ? block.weight[at] : 1;
      block.value[at] = std::conj(block.value[at]) * static_cast<float>(factor / divisor);
      block.weight[at] *= static_cast<float>(2 * value_scale_ * interval_s * width_hz);
    }
  }
}

}  // namespace uvsplat
