#include "jobs/search/trials.hpp"

#include <bit>
#include <cmath>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/units.hpp"

namespace uvsplat::search {
namespace {

constexpr double longest_sweep_steps = 1e5;

double smear_steps(const SearchBand& band, double dm) {
  return std::hypot(1, band.smear_steps(dm, band.channels() / 2));
}

}  // namespace

double dm_step(const SearchBand& band, double dm) {
  return band.channels() > 1 ? 2 * smear_steps(band, dm) / band.sweep_steps(1) : 0;
}

Trials::Trials(const SearchBand& band, double min_dm, double max_dm, int max_width)
    : max_width_(static_cast<int>(std::bit_floor(static_cast<unsigned>(max_width)))) {
  if (!(band.sweep_steps(max_dm) <= longest_sweep_steps)) {
    throw UsageError(
        fmt::format("at a DM of {:g} a burst takes {} to cross the band, which is too long to "
                    "buffer; lower --dm",
                    max_dm, format_duration(band.sweep_steps(max_dm) * band.step_s)));
  }
  // The last trial is within half a step of the end.
  for (double dm = min_dm;; dm = std::min(dm + dm_step(band, dm), max_dm)) {
    dms_.push_back(dm);
    smears_.push_back(smear_steps(band, dm));
    std::vector<int>& delays = delays_.emplace_back(band.channels());
    for (int c = 0; c < band.channels(); ++c)
      delays[c] = static_cast<int>(std::lround(band.delay_steps(dm, c)));
    if (band.channels() == 1 || dm + dm_step(band, dm) / 2 >= max_dm) break;
  }
}

std::vector<Trial> Trials::at(Step step) const {
  std::vector<Trial> trials;
  for (int width = 1; width <= max_width_; width *= 2) {
    if (step % std::max(width / 2, 1) != 0) break;
    const int last = static_cast<int>(dms_.size()) - 1;
    for (int index = 0;;) {
      trials.push_back({index, width});
      const int stride = std::max(static_cast<int>(width / (2 * smears_[index])), 1);
      if (2 * (last - index) <= stride - 1) break;
      index = std::min(index + stride, last);
    }
  }
  return trials;
}

}  // namespace uvsplat::search
