#include "engine/formats/ms/field_numbers.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/formats/ms/open_table.hpp"
#include "engine/formats/ms/table_cells.hpp"

namespace uvsplat {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

}  // namespace

FieldNumbers::FieldNumbers(const casacore::Table& main, int field_rows, bool phased_array)
    : main_(main), field_rows_(field_rows), phased_array_(phased_array) {}

FieldUse FieldNumbers::use_of(int id) const {
  const auto found = survey().uses.find(id);
  return found == survey().uses.end() ? FieldUse{.row = id} : found->second;
}

void FieldNumbers::number_beams(std::uint64_t first, RowBlock& block) const {
  if (!phased_array_ || !has_beam_offsets() || block.size() == 0) return;
  const std::map<Beam, int>& ids = survey().ids;
  if (ids.empty()) return;
  const std::vector<int> feeds = scalar_cells<int>(main_, "FEED1", first, block.size());
  for (std::size_t i = 0; i < block.size(); ++i) {
    const auto found = ids.find(beam_of(block.field[i], feeds[i], block.time_s[i]));
    if (found != ids.end()) block.field[i] = found->second;
  }
}

const BeamOffsets& FieldNumbers::offsets() const {
  if (offsets_) return *offsets_;
  try {
    return offsets_.emplace(open_keyword_table(main_, "FEED"));
  } catch (const casacore::AipsError&) {
    // Other telescopes' positions do not depend on the table, and few writers fill it with care.
    if (phased_array_) throw;
    return offsets_.emplace();
  }
}

FieldNumbers::Beam FieldNumbers::beam_of(int row, int feed, double time_s) const {
  if (offsets().empty()) return {row, 0, 0};
  const std::complex<double> offset = offsets().at(feed, time_s).value_or(infinity);
  return {row, offset.real(), offset.imag()};
}

std::map<FieldNumbers::Beam, FieldUse> FieldNumbers::find_beams() const {
  std::map<Beam, FieldUse> beams;
  for (std::uint64_t first = 0; first < main_.nrow(); first += rows_per_block) {
    const std::size_t count = std::min<std::uint64_t>(rows_per_block, main_.nrow() - first);
    const std::vector<int> rows = scalar_cells<int>(main_, "FIELD_ID", first, count);
    const std::vector<double> times_s = scalar_cells<double>(main_, "TIME", first, count);
    const std::vector<int> feeds = has_beam_offsets()
                                       ? scalar_cells<int>(main_, "FEED1", first, count)
                                       : std::vector<int>(count);
    for (std::size_t i = 0; i < count; ++i) {
      if (i > 0 && rows[i] == rows[i - 1] && feeds[i] == feeds[i - 1] &&
          times_s[i] == times_s[i - 1]) {
        continue;
      }
      const Beam beam = beam_of(rows[i], feeds[i], times_s[i]);
      const auto [row, east, north] = beam;
      FieldUse& use =
          beams.try_emplace(beam, FieldUse{row, infinity, feeds[i], std::complex(east, north)})
              .first->second;
      if (east == infinity) use.beam_offset_rad.reset();
      use.start_time_s = std::fmin(use.start_time_s, times_s[i]);
    }
  }
  return beams;
}

const FieldNumbers::Survey& FieldNumbers::survey() const {
  if (survey_) return *survey_;
  const std::map<Beam, FieldUse> found = find_beams();
  std::vector<std::pair<Beam, FieldUse>> beams(found.begin(), found.end());
  std::ranges::stable_sort(beams, {}, [](const auto& beam) {
    return std::tie(beam.second.row, beam.second.feed, beam.second.start_time_s);
  });
  Survey& survey = survey_.emplace();
  for (auto& [beam, use] : beams) {
    const auto [place, is_first] = survey.uses.try_emplace(use.row, use);
    FieldUse& first = place->second;
    if (is_first) continue;
    if (phased_array_) {
      first.shares_row = use.shares_row = true;
      const int id = field_rows_ + static_cast<int>(survey.ids.size());
      survey.ids[beam] = id;
      survey.uses[id] = use;
    } else {
      first.start_time_s = std::min(first.start_time_s, use.start_time_s);
      first.beam_offset_rad.reset();
    }
  }
  return survey;
}

}  // namespace uvsplat
