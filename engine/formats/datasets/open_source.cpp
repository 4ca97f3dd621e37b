#include "engine/formats/datasets/open_source.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "engine/core/error.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/datasets/band_checks.hpp"
#include "engine/formats/datasets/chunk_reader.hpp"
#include "engine/formats/datasets/field_centres.hpp"
#include "engine/formats/datasets/field_choice.hpp"
#include "engine/formats/datasets/input_gains.hpp"
#include "engine/formats/datasets/model_coverage.hpp"
#include "engine/formats/datasets/numbering.hpp"
#include "engine/formats/datasets/spectral_stages.hpp"
#include "engine/formats/gains/h5parm.hpp"
#include "engine/formats/input_file.hpp"

namespace uvsplat {
namespace {

constexpr std::size_t max_open_inputs = 4;

class PartsSource final : public BlockSource {
 public:
  PartsSource(std::vector<Part> parts, Observation observation, Numbering numbering, RowShare share,
              BlockStage stage)
      : parts_(std::move(parts)),
        observation_(std::move(observation)),
        numbering_(std::move(numbering)),
        stage_(std::move(stage)) {
    for (Part& part : parts_) {
      part.plan.input = part.number;
      part.plan.pointing = &part - parts_.data();
      const std::uint64_t first = part.plan.first_row;
      const std::uint64_t rows = part.plan.end_row - first;
      const auto start_of = [&](int index) {
        return first + (rows * index + share.count - 1) / share.count;
      };
      std::tie(part.plan.first_row, part.plan.end_row) =
          std::pair(start_of(share.index), start_of(share.index + 1));
      for (const ReadBand& band : part.plan.bands) {
        total_rows_ += (band.rows.rows + share.count - 1) / share.count;
        const std::size_t row_bytes =
            SampleChunk::row_bytes(band.formed_channels, part.plan.extras);
        bytes_ += static_cast<double>(band.rows.live_rows * row_bytes) / share.count;
      }
    }
  }

  const Observation& observation() const override { return observation_; }

  const Numbering& numbering() const override { return numbering_; }

  const std::vector<Part>& parts() const override { return parts_; }

  Instrument instrument() override {
    return read_instrument(parts_, observation_,
                           parts_.back().number >= max_open_inputs && !reader_);
  }

  std::vector<std::vector<Station>> stations() override {
    std::vector<std::vector<Station>> all(parts_.back().number + 1);
    for (const Part& part : parts_) {
      if (!all[part.number].empty()) continue;
      all[part.number] = part.input->dataset().stations();
      if (parts_.back().number >= max_open_inputs && !reader_) part.input->close();
    }
    return all;
  }

  ProductChunks next_products() override {
    for (; current_ < parts_.size(); finish_part()) {
      ProductChunks chunks = reader().next();
      if (chunks.empty()) continue;
      if (const auto& rephasing = parts_[current_].rephasing)
        rephasing_stage(*rephasing).apply(chunks, finished_counts_);
      return chunks;
    }
    return {};
  }

  std::optional<VisBlock> next_block() override {
    for (; current_ < parts_.size(); finish_part()) {
      if (std::optional<VisBlock> block = reader().blocks().next()) return block;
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
        1.0, static_cast<double>(finished_rows_ + (reader_ ? reader_->blocks().rows_done() : 0)) /
                 total_rows_);
  }

  double product_bytes() const override { return bytes_; }

 private:
  ChunkReader& reader() {
    if (!reader_) reader_.emplace(*parts_[current_].input, parts_[current_].plan, stage_);
    return *reader_;
  }

  void finish_part() {
    finished_counts_ += reader_->counts();
    finished_rows_ += reader_->blocks().rows_done();
    reader_.reset();
    if (parts_.back().number >= max_open_inputs) parts_[current_].input->close();
    ++current_;
  }

  std::vector<Part> parts_;
  Observation observation_;
  Numbering numbering_;
  BlockStage stage_;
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
  require(selection.gains.tables.empty() || selection.gains.any(),
          "--gains-tables names tables of a file; add --gains FILE");
  if (std::ranges::any_of(selection.windows, [](int window) { return window < 0; })) {
    throw UsageError("--spws has a negative window; count from 0, like --spws 0,2");
  }
}

void announce_rephasing(const std::vector<Part>& parts, const RunContext& context) {
  const auto moved = std::count_if(parts.begin() + 1, parts.end(),
                                   [](const Part& part) { return part.rephasing.has_value(); });
  double farthest_rad = 0;
  for (const Part& part : parts) {
    if (!part.rephasing) continue;
    const Uvw centre = part.rephasing->turned({0, 0, 1});
    farthest_rad = std::max(farthest_rad, std::atan2(std::hypot(centre.u, centre.v), centre.w));
  }
  if (moved == 0 || farthest_rad < 1e-12) return;
  context.notice(fmt::format("Rephasing {} of the inputs, by up to {}, to the phase centre of {}",
                             moved, format_angle(farthest_rad),
                             parts.front().input->path().string()));
}

}  // namespace

std::unique_ptr<BlockSource> open_source(const std::vector<std::filesystem::path>& inputs,
                                         const Selection& selection, const RunContext& context,
                                         RowShare share, BlockStage stage) {
  check_request(inputs, selection);
  const std::shared_ptr<const GainSolutions> gains = load_gains(selection.gains);
  if (!selection.gains.file.empty() && !selection.gains.solved)
    context.notice("Dividing by the gains of " + gains->origin);
  const bool many = inputs.size() > max_open_inputs;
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
    BlockStage calibration;
    for (ReadPlan& plan : plan_fields(*input, channels, context)) {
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
      if (selection.subtract_model) check_model_coverage(*input, plan, channels);
      if (const std::string problem = input->dataset().warning(); !problem.empty())
        warn(fmt::format("{}: {}", path, problem));
      Field field = located_field(*input, plan.field);
      if (!field.notice.empty() && said.insert(field.notice).second) context.notice(field.notice);
      if (const double year = field.direction->equinox.value_or(2000);
          std::abs(year - 2000) > 150) {
        warn(fmt::format(
            "{}: its equinox of {:g} is unlikely, and the image's coordinates follow it; "
            "if it is wrong, correct the file's EPOCH",
            path, year));
      }
      if (gains && calibration.empty())
        calibration = std::bind_front(&GainLookup::correct, gains_for(*input, gains, context));
      plan.calibration = calibration;
      parts.push_back(
          {number, input, std::move(plan), std::move(field), input->dataset().telescope()});
    }
    if (many) input->close();
  }
  if (parts.empty()) reject_input(inputs.front(), why_empty);
  Observation observation = observe(parts);
  choose_centre(parts, selection.mosaic, observation);
  for (Part& part : parts) part.rephasing = rephasing_to(part.field, observation);
  if (!selection.mosaic) announce_rephasing(parts, context);
  Numbering numbering = number(parts, channels);
  if (selection.spectral) add_spectral_stages(parts, selection, observation, numbering);
  return std::make_unique<PartsSource>(std::move(parts), std::move(observation),
                                       std::move(numbering), share, std::move(stage));
}

}  // namespace uvsplat
