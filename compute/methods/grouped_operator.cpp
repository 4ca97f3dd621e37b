#include "compute/methods/grouped_operator.hpp"

#include "engine/core/parallel.hpp"

namespace uvsplat {
namespace {

/// Calls visit(index in the part, index in its chunk) for each sample.
template <class Visitor>
void for_each_index(const ChunkPart& part, const SampleChunk& chunk, Visitor&& visit) {
  std::size_t index = 0;
  for (const std::size_t row : part.rows) {
    for (const std::size_t channel : part.channels)
      visit(index++, row * chunk.channels() + channel);
  }
}

SampleChunk labels_of(const ChunkPart& part, const SampleChunk& chunk) {
  SampleChunk copy{.input = chunk.input, .pointing = chunk.pointing};
  for (const std::size_t channel : part.channels)
    copy.frequency_hz.push_back(chunk.frequency_hz[channel]);
  copy.resize_rows(part.rows.size());
  for (std::size_t i = 0; i < part.rows.size(); ++i) {
    const std::size_t row = part.rows[i];
    copy.uvw_m[i] = chunk.uvw_m[row];
    copy.time_s[i] = chunk.time_s[row];
    copy.antenna1[i] = chunk.antenna1[row];
    copy.antenna2[i] = chunk.antenna2[row];
  }
  return copy;
}

double fraction(std::size_t done, std::size_t count) {
  return static_cast<double>(done) / static_cast<double>(count);
}

}  // namespace

SampleSet extract_group(const SampleSet& all, const SampleGroup& group,
                        const HostValues<float>& values) {
  SampleSet samples(group.size());
  parallel_for(group.size(), [&](std::size_t i) {
    const ChunkPart& part = group[i];
    const SampleChunk& chunk = all[part.chunk];
    SampleChunk& copy = samples[i] = labels_of(part, chunk);
    for_each_index(part, chunk, [&](std::size_t to, std::size_t from) {
      copy.weight[to] = chunk.weight[from];
      copy.value[to] = chunk.weight[from] > 0 ? values.at(chunk, part.chunk, from) : 0;
    });
  });
  return samples;
}

void scatter_group(const ChunkValues& values, const SampleGroup& group, const SampleSet& all,
                   ChunkValues& target) {
  parallel_for(values.size(), [&](std::size_t i) {
    const ChunkPart& part = group[i];
    for_each_index(part, all[part.chunk], [&](std::size_t from, std::size_t to) {
      target[part.chunk][to] = values[i][from];
    });
  });
}

GroupedOperator::GroupedOperator(Backend& backend, const SampleSet& samples,
                                 std::vector<SampleGroup> groups)
    : backend_(backend),
      samples_(samples),
      groups_(std::move(groups)),
      total_weight_(total_weight(samples)) {}

void GroupedOperator::reload(const RunContext& /*context*/) {
  total_weight_ = total_weight(samples_);
}

void GroupedOperator::adjoint(const Values& values, const ImageList<Image>& images,
                              const RunContext& context) {
  const HostValues<float> selected(values, samples_);
  Image& image = images[0];
  StagesOnly stages(context);
  between_passes(nullptr);
  backend_.clear(image);
  for (std::size_t group = 0; group < groups_.size(); ++group) {
    SampleSet samples = extract_group(samples_, groups_[group], selected);
    if (const double weight = total_weight(samples); weight > 0)
      add_adjoint(group, samples, weight / total_weight_, image, context.observed_by(stages));
    context.progress("gridding", fraction(group + 1, groups_.size()));
  }
  between_passes(&image);
}

Values GroupedOperator::forward(const ImageList<const Image>& models, const RunContext& context) {
  StagesOnly stages(context);
  between_passes(nullptr);
  HostArray<float>::renew(prediction_, samples_);
  for (std::size_t group = 0; group < groups_.size(); ++group) {
    SampleSet samples = extract_group(samples_, groups_[group], {});
    if (total_weight(samples) == 0) continue;
    const ChunkValues found = predict(group, samples, models[0], context.observed_by(stages));
    scatter_group(found, groups_[group], samples_, prediction_->chunks);
    context.progress("predicting", fraction(group + 1, groups_.size()));
  }
  between_passes(nullptr);
  return Values::holding(prediction_);
}

}  // namespace uvsplat
