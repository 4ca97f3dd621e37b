#include "engine/io/open_source.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "engine/core/celestial.hpp"
#include "engine/core/error.hpp"
#include "engine/core/units.hpp"
#include "engine/io/band_checks.hpp"
#include "engine/io/chunk_reader.hpp"
#include "engine/io/field_choice.hpp"
#include "engine/io/input_file.hpp"
#include "engine/io/numbering.hpp"

namespace uvsplat {
namespace {

constexpr std::size_t most_open_inputs = 4;
/// 20 µas: several times what the twelve digits of a UVFITS header lose.
constexpr double centre_tolerance_rad = 1e-10;

bool same_place(const SkyDirection& a, const SkyDirection& b) {
  return separation_rad(a, b) <= centre_tolerance_rad;
}

/// Lists the distinct phase centres, and gives each part its place among them.
std::vector<SkyDirection> number_pointings(std::vector<Part>& parts) {
  std::vector<SkyDirection> pointings;
  for (Part& part : parts) {
    const SkyDirection& own = *part.field.direction;
    part.pointing =
        std::ranges::find_if(pointings, std::bind_front(same_place, own)) - pointings.begin();
    if (part.pointing == pointings.size()) pointings.push_back(own);
  }
  return pointings;
}

class PartsSource final : public VisibilitySource {
 public:
  PartsSource(std::vector<Part> parts, Observation observation, Numbering numbering, RowShare share)
      : parts_(std::move(parts)),
        observation_(std::move(observation)),
        numbering_(std::move(numbering)),
        pointings_(number_pointings(parts_)) {
    if (pointings_.size() > 1) observation_.phase_centre = mean_direction(pointings_);
    for (Part& part : parts_) {
      const std::uint64_t first = part.plan.first_row;
      const std::uint64_t rows = part.plan.end_row - first;
      const auto start_of = [&](int index) {
        return first + (rows * index + share.count - 1) / share.count;
      };
      std::tie(part.plan.first_row, part.plan.end_row) =
          std::pair(start_of(share.index), start_of(share.index + 1));
      for (const ReadBand& band : part.plan.bands) {
        total_rows_ += (band.rows.rows + share.count - 1) / share.count;
        const std::size_t sample_bytes =
            sizeof(float) + sizeof(Complex) * (part.plan.remainders ? 2 : 1);
        bytes_ += static_cast<double>(band.rows.live_rows *
                                      (sizeof(Uvw) + 16 + band.channels.size() * sample_bytes)) /
                  share.count;
      }
    }
  }

  const Observation& observation() const override { return observation_; }

  const Numbering& numbering() const override { return numbering_; }

  Instrument instrument() override {
    Instrument instrument{.telescope = observation_.telescope, .pointings = pointings_};
    instrument.stations.resize(parts_.back().number + 1);
    for (const Part& part : parts_) {
      if (!instrument.stations[part.number].empty()) continue;
      instrument.stations[part.number] = part.input->dataset().stations();
      if (parts_.back().number >= most_open_inputs && !reader_) part.input->close();
    }
    const Part& first = parts_.front();
    const char hand = first.input->setups().at(first.plan.bands.front().setup).correlations[0][0];
    instrument.circular_feeds = hand == 'R' || hand == 'L';
    return instrument;
  }

  ProductChunks next_products() override {
    for (; current_ < parts_.size(); ++current_) {
      const Part& part = parts_[current_];
      if (!reader_) reader_.emplace(*part.input, part.plan);
      ProductChunks chunks = reader_->next();
      for (SampleChunk& chunk : chunks) {
        std::tie(chunk.input, chunk.pointing) = std::tie(part.number, part.pointing);
        if (pointings_.size() > 1)
          Rephasing(pointings_[part.pointing], observation_.phase_centre).apply(chunk);
      }
      if (!chunks.empty()) return chunks;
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
    return std::min(
        1.0,
        static_cast<double>(finished_rows_ + (reader_ ? reader_->rows_done() : 0)) / total_rows_);
  }

  double product_bytes() const override { return bytes_; }

 private:
  void finish_part() {
    finished_counts_ += reader_->counts();
    finished_rows_ += reader_->rows_done();
    reader_.reset();
    if (parts_.back().number >= most_open_inputs) parts_[current_].input->close();
  }

  std::vector<Part> parts_;
  Observation observation_;
  Numbering numbering_;
  std::vector<SkyDirection> pointings_;
  std::uint64_t total_rows_ = 0;
  double bytes_ = 0;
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

void check_centre(const Part& first, const Part& other, bool mosaic) {
  const SkyDirection& a = *first.field.direction;
  const SkyDirection& b = *other.field.direction;
  const double distance_rad = separation_rad(a, b);
  if (same_frame(a, b) && (mosaic ? distance_rad < pi / 2 : same_place(a, b))) return;
  reject_input(
      other.input->path(),
      fmt::format("its phase centre is {} that of {}; image them apart, or rephase one "
                  "with CASA's phaseshift or WSClean's chgcentre",
                  same_frame(a, b) ? format_angle(distance_rad) + " from" : "in another frame than",
                  first.input->path().string()));
}

}  // namespace

std::unique_ptr<VisibilitySource> open_source(const std::vector<std::filesystem::path>& inputs,
                                              const Selection& selection, const RunContext& context,
                                              RowShare share) {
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
  const auto warn = [&](const std::string& warning) {
    if (said.insert(warning).second) context.warning(warning);
  };
  std::string why_empty;
  for (std::size_t number = 0; number < surveyed.size(); ++number) {
    const auto input = std::make_shared<Input>(std::move(surveyed[number]));
    const std::string path = input->path().string();
    for (ReadPlan& plan :
         selection.mosaic ? plan_mosaic(*input, selection.field, channels, context)
                          : std::vector{plan_input(*input, selection.field, channels, context)}) {
      if (plan.bands.empty()) {
        if (why_empty.empty()) why_empty = why_nothing_is_selected(*input, plan, selection);
        continue;
      }
      for (const int id : plan.setups_without_hands) {
        warn(fmt::format("{}: {}, and is left out", path,
                         describe_setup_without_hands(input->setups().at(id), selection)));
      }
      for (const std::string& notice : inspect_bands(*input, plan, selection)) {
        if (said.insert(notice).second) context.notice(notice);
      }
      if (const std::string problem = input->dataset().warning(); !problem.empty())
        warn(fmt::format("{}: {}", path, problem));
      Field field = imageable_field(*input, plan.field);
      parts.push_back(
          {number, input, std::move(plan), std::move(field), input->dataset().telescope()});
      check_centre(parts.front(), parts.back(), selection.mosaic);
    }
    if (many) input->close();
  }
  if (parts.empty()) reject_input(inputs.front(), why_empty);
  Observation observation = observe(parts);
  Numbering numbering = number(parts, channels);
  return std::make_unique<PartsSource>(std::move(parts), std::move(observation),
                                       std::move(numbering), share);
}

}  // namespace uvsplat
