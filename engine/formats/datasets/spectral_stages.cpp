#include "engine/formats/datasets/spectral_stages.hpp"

#include <algorithm>
#include <limits>
#include <memory>
#include <utility>

#include "engine/spectral/continuum_fit.hpp"
#include "engine/spectral/regridder.hpp"

namespace uvsplat {
namespace {

/// What a band's channels become, and the numbers of those.
struct FormedBand {
  BlockStage stage;
  std::vector<Channel> channels;
  std::vector<int> numbers;
};

/// Keeps the channels at `places`, as the given ones. Baselines keep their lengths in wavelengths.
void relabel(const std::vector<Channel>& channels, const std::vector<int>& places, double shift,
             VisBlock& block) {
  for (Uvw& uvw : block.uvw_m) uvw = {uvw.u / shift, uvw.v / shift, uvw.w / shift};
  const std::size_t old_count = std::exchange(block.channels, channels).size();
  if (places.size() == old_count) return;
  const std::size_t stride = block.correlations.size();
  std::size_t target = 0;
  for (std::size_t row = 0; row < block.rows(); ++row) {
    for (const int place : places) {
      for (std::size_t i = 0; i < stride; ++i, ++target) {
        const std::size_t source = (row * old_count + place) * stride + i;
        block.value[target] = block.value[source];
        block.weight[target] = block.weight[source];
        block.flag[target] = block.flag[source];
      }
    }
  }
  block.resize(block.rows(), places.size());
}

FormedBand shifted_band(const ReadBand& band, double shift, IndexRange wanted,
                        const Numbering& numbering) {
  FormedBand formed;
  std::vector<int> places;
  for (int i = 0; i < std::ssize(band.channels); ++i) {
    const Channel& own = band.channels[i];
    const int number = numbering.channel_at_hz.at(own.frequency_hz());
    if (number < wanted.begin || number >= wanted.end) continue;
    places.push_back(i);
    formed.numbers.push_back(number);
    formed.channels.push_back(
        {own.window, own.nominal_hz * shift, own.source_offset_hz * shift, own.width_hz * shift});
  }
  formed.stage = std::bind_front(relabel, formed.channels, places, shift);
  return formed;
}

FormedBand form_band(const Part& part, const ReadBand& band, const Selection& selection,
                     const Numbering& numbering) {
  const SpectralPlan& plan = *selection.spectral;
  const IndexRange wanted =
      selection.formed_channels.value_or(IndexRange{0, std::numeric_limits<int>::max()});
  const DopplerTrack doppler = doppler_of(part, band, plan.frame);
  FormedBand formed;
  if (plan.grid.empty()) {
    formed = shifted_band(band, plan.shift, wanted, numbering);
  } else {
    const auto regridder = std::make_shared<Regridder>(band.channels, plan, wanted, doppler);
    formed = {std::bind_front(&Regridder::apply, regridder), regridder->parts(),
              regridder->numbers()};
  }
  BlockStage first;
  if (plan.only_line_free) first = std::bind_front(flag_lines, plan.line_free, doppler);
  if (plan.continuum_order && !plan.line_free.bands.empty() && !formed.channels.empty()) {
    first = std::bind_front(&ContinuumFit::subtract,
                            std::make_shared<ContinuumFit>(band.channels, *plan.continuum_order,
                                                           plan.line_free, doppler));
  }
  formed.stage = first.then(formed.stage);
  return formed;
}

void renumber(const SpectralPlan& plan, Observation& observation, Numbering& numbering) {
  for (ChannelEdges& ends : numbering.windows) ends = ends.times(plan.shift);
  for (auto& [number, edges] : numbering.channels) edges = edges.times(plan.shift);
  observation.centre_frequency_hz *= plan.shift;
  observation.bandwidth_hz *= plan.shift;
  observation.line = plan.line;
  if (!plan.frame.empty() && std::exchange(observation.spectral_frame, plan.frame) != plan.frame)
    observation.regridding = "none";
  if (plan.grid.empty()) return;
  numbering.channels.clear();
  for (int number = 0; number < std::ssize(plan.grid); ++number)
    numbering.channels[number] = plan.grid[number];
  const ChannelEdges whole = hull(plan.grid.front(), plan.grid.back());
  numbering.windows = {whole};
  observation.centre_frequency_hz = whole.middle_hz();
  observation.bandwidth_hz = whole.width_hz();
  observation.regridding = name_of(plan.regridding);
}

}  // namespace

std::string spectral_frame_of(const Part& part, const ReadBand& band) {
  const std::string& stated = part.input->setups().at(band.setup).spectral_frame;
  return stated.empty() ? std::string(topocentric_frame) : stated;
}

DopplerTrack doppler_of(const Part& part, const ReadBand& band, const std::string& frame) {
  const std::string own = spectral_frame_of(part, band);
  if (frame.empty() || same_spectral_frame(own, frame)) return {};
  std::vector<double> times_s = part.input->step_times_s();
  std::erase_if(times_s, [&](double time_s) {
    return time_s < band.rows.start_time_s || time_s > band.rows.end_time_s;
  });
  std::ranges::sort(times_s);
  const Sightline sightline{*part.field.direction, part.input->site_m(), part.field.track,
                            part.field.recession};
  return {sightline, own, frame, times_s};
}

void add_spectral_stages(std::vector<Part>& parts, const Selection& selection,
                         Observation& observation, Numbering& numbering) {
  std::map<double, int> channel_at_hz;
  for (Part& part : parts) {
    for (ReadBand& band : part.plan.bands) {
      const FormedBand formed = form_band(part, band, selection, numbering);
      for (std::size_t i = 0; i < formed.channels.size(); ++i)
        channel_at_hz[formed.channels[i].frequency_hz()] = formed.numbers[i];
      band.formed_channels = formed.channels.size();
      band.spectral = formed.stage;
    }
  }
  numbering.channel_at_hz = std::move(channel_at_hz);
  renumber(*selection.spectral, observation, numbering);
}

}  // namespace uvsplat
