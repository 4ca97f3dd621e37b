#include "engine/io/open_source.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "engine/core/error.hpp"
#include "engine/core/units.hpp"
#include "engine/io/chunk_reader.hpp"
#include "engine/io/field_choice.hpp"
#include "engine/io/input_file.hpp"

namespace uvsplat {
namespace {

constexpr std::size_t most_open_inputs = 4;
/// 20 µas: several times what the twelve digits of a UVFITS header lose.
constexpr double centre_tolerance_rad = 1e-10;

struct Part {
  std::size_t number;  ///< Among all the inputs, some of which may have nothing selected.
  Input input;
  ReadPlan plan;
  Field field;
  std::string telescope;
};

class PartsSource final : public VisibilitySource {
 public:
  PartsSource(std::vector<Part> parts, Observation observation)
      : parts_(std::move(parts)), observation_(std::move(observation)) {
    for (const Part& part : parts_) {
      for (const Band& band : part.plan.bands) total_rows_ += band.rows.rows;
    }
  }

  const Observation& observation() const override { return observation_; }

  std::optional<SampleChunk> next() override {
    for (; current_ < parts_.size(); ++current_) {
      if (!reader_) reader_.emplace(parts_[current_].input, parts_[current_].plan);
      if (std::optional<SampleChunk> chunk = reader_->next()) {
        chunk->input = parts_[current_].number;
        return chunk;
      }
      finish_part();
    }
    return {};
  }

  void rewind() override {
    if (reader_) finish_part();
    current_ = 0;
    finished_counts_ = {};
    finished_rows_ = 0;
  }

  SampleCounts counts() const override {
    SampleCounts counts = finished_counts_;
    if (reader_) counts += reader_->counts();
    return counts;
  }

  double fraction_read() const override {
    return static_cast<double>(finished_rows_ + (reader_ ? reader_->rows_done() : 0)) / total_rows_;
  }

 private:
  void finish_part() {
    finished_counts_ += reader_->counts();
    finished_rows_ += reader_->rows_done();
    reader_.reset();
    if (parts_.size() > most_open_inputs) parts_[current_].input.close();
  }

  std::vector<Part> parts_;
  Observation observation_;
  std::uint64_t total_rows_ = 0;
  std::size_t current_ = 0;
  std::optional<ChunkReader> reader_;
  SampleCounts finished_counts_;
  std::uint64_t finished_rows_ = 0;
};

void check_range(const std::optional<IndexRange>& range, std::string_view option) {
  if (!range || (range->begin >= 0 && !range->empty())) return;
  throw UsageError(
      fmt::format("{0} {1} {2} selects nothing; count from 0 and leave out the end, so {0} 0 4 is "
                  "the first four",
                  option, range->begin, range->end));
}

void check_request(const std::vector<std::filesystem::path>& inputs, const Selection& selection) {
  if (inputs.empty()) throw UsageError("no input; name a Measurement Set or a UVFITS file");
  check_range(selection.channels, "--channel-range");
  check_range(selection.interval, "--interval");
  if (std::ranges::any_of(selection.windows, [](int window) { return window < 0; })) {
    throw UsageError("--spws has a negative window; count from 0, like --spws 0,2");
  }
}

std::string describe_setup_without_hands(const Setup& setup) {
  return fmt::format("window {} has only {}, which cannot give Stokes I",
                     setup.channels.front().window, fmt::join(setup.correlations, " "));
}

std::string why_nothing_is_selected(const Input& input, const ReadPlan& plan) {
  if (!plan.setups_without_hands.empty()) {
    return describe_setup_without_hands(input.setups().at(plan.setups_without_hands.front())) +
           "; use data with I, RR, LL, XX or YY";
  }
  if (input.census().groups.empty()) {
    return fmt::format("--interval starts after the last of its {0} time steps; stay within 0 {0}",
                       input.time_steps());
  }
  return "no row is in the selected field, windows, channels and time steps at once; widen the "
         "selection (uvsplat info shows what there is)";
}

/// Reads each band's first and last row, so that a wrong shape or a short file shows at once.
/// Returns the notices about them.
std::vector<std::string> inspect_bands(Input& input, const ReadPlan& plan) {
  std::vector<std::string> notices;
  Cells cells;
  for (const Band& band : plan.bands) {
    if (band.rows.live_rows == 0) continue;
    for (const std::uint64_t row : {band.rows.first_live_row, band.rows.last_live_row}) {
      input.dataset().read_cells({&row, 1}, band.request, cells);
      std::ranges::move(input.dataset().notices(row), std::back_inserter(notices));
    }
    const std::string& hand = input.setups().at(band.setup).correlations[band.request.hands.first];
    if (band.request.hands.single() && hand != "I") {
      notices.push_back(fmt::format("{} is the only parallel hand, and stands for Stokes I", hand));
    }
  }
  return notices;
}

Field imageable_field(Input& input, int id) {
  Field field = input.dataset().field(id);
  if (!field.direction) {
    reject_input(input.path(),
                 fmt::format("the phase centre of field {} is in the frame {}, not in J2000, ICRS, "
                             "B1950 or apparent coordinates; rephase the data with CASA's "
                             "phaseshift or WSClean's chgcentre",
                             id, field.unsupported_frame));
  }
  if (!std::isfinite(field.direction->ra_rad) ||
      !(std::abs(field.direction->dec_rad) < pi / 2 + 1e-6)) {
    reject_input(input.path(), fmt::format("the phase centre of field {} is not a direction on the "
                                           "sky; repair it in the file",
                                           id));
  }
  return field;
}

void check_same_centre(const Part& first, const Part& other) {
  const SkyDirection& a = *first.field.direction;
  const SkyDirection& b = *other.field.direction;
  const auto is_j2000 = [](const SkyDirection& direction) {
    return direction.frame == "ICRS" || (direction.frame == "FK5" && direction.equinox == 2000);
  };
  const bool same_frame =
      (a.frame == b.frame && a.equinox == b.equinox) || (is_j2000(a) && is_j2000(b));
  const double half_chord =
      std::hypot(std::sin((a.dec_rad - b.dec_rad) / 2),
                 std::sqrt(std::abs(std::cos(a.dec_rad) * std::cos(b.dec_rad))) *
                     std::sin((a.ra_rad - b.ra_rad) / 2));
  const double distance_rad = 2 * std::asin(std::min(1.0, half_chord));
  if (same_frame && distance_rad <= centre_tolerance_rad) return;
  reject_input(
      other.input.path(),
      fmt::format("its phase centre is {} that of {}; image them apart, or rephase one "
                  "with CASA's phaseshift or WSClean's chgcentre",
                  same_frame ? format_angle(distance_rad) + " from" : "in another frame than",
                  first.input.path().string()));
}

Observation observe(const std::vector<Part>& parts) {
  double start_s = std::numeric_limits<double>::infinity();
  double lowest_hz = std::numeric_limits<double>::infinity();
  double highest_hz = 0;
  std::set<std::string> frames;
  for (const Part& part : parts) {
    for (const Band& band : part.plan.bands) {
      start_s = std::min(start_s, band.rows.start_time_s);
      frames.insert(part.input.setups().at(band.setup).spectral_frame);
      for (const Channel& channel : band.channels) {
        lowest_hz = std::min(lowest_hz, channel.frequency_hz() - channel.width_hz / 2);
        highest_hz = std::max(highest_hz, channel.frequency_hz() + channel.width_hz / 2);
      }
    }
  }
  return {.telescope = parts.front().telescope,
          .object = parts.front().field.name,
          .phase_centre = *parts.front().field.direction,
          .spectral_frame = frames.size() == 1 ? *frames.begin() : "",
          .start_time_s = std::isfinite(start_s) ? start_s : 0,
          .centre_frequency_hz = (lowest_hz + highest_hz) / 2,
          .bandwidth_hz = highest_hz - lowest_hz};
}

}  // namespace

std::unique_ptr<VisibilitySource> open_source(const std::vector<std::filesystem::path>& inputs,
                                              const Selection& selection,
                                              const RunContext& context) {
  check_request(inputs, selection);
  const bool many = inputs.size() > most_open_inputs;
  std::vector<Input> surveyed;
  for (const std::filesystem::path& path : inputs) {
    surveyed.emplace_back(path, selection, context);
    if (many) surveyed.back().close();
  }
  const ChannelFilter channels(surveyed, selection);

  std::vector<Part> parts;
  std::set<std::string> said;
  std::string why_empty;
  for (std::size_t number = 0; number < surveyed.size(); ++number) {
    Input& input = surveyed[number];
    ReadPlan plan = plan_input(input, selection.field, channels, context);
    plan.remainders = selection.remainders;
    if (plan.bands.empty()) {
      if (why_empty.empty()) why_empty = why_nothing_is_selected(input, plan);
      input.close();
      continue;
    }
    for (const int id : plan.setups_without_hands) {
      context.warning(fmt::format("{}: {}, and is left out", input.path().string(),
                                  describe_setup_without_hands(input.setups().at(id))));
    }
    for (const std::string& notice : inspect_bands(input, plan)) {
      if (said.insert(notice).second) context.notice(notice);
    }
    Field field = imageable_field(input, plan.field);
    std::string telescope = input.dataset().telescope();
    if (many) input.close();
    parts.push_back(
        {number, std::move(input), std::move(plan), std::move(field), std::move(telescope)});
    check_same_centre(parts.front(), parts.back());
  }
  if (parts.empty()) reject_input(inputs.front(), why_empty);
  Observation observation = observe(parts);
  return std::make_unique<PartsSource>(std::move(parts), std::move(observation));
}

}  // namespace uvsplat
