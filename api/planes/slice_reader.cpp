#include "api/planes/slice_reader.hpp"

#include <cmath>

#include <fmt/core.h>

#include "engine/core/units.hpp"

namespace uvsplat {
namespace {

/// The rest is for the operators and the images.
constexpr double share_for_samples = 1.0 / 3;

}  // namespace

SliceReader::SliceReader(VisibilitySource& source, const ImagingOptions& options,
                         const RunContext& context)
    : options_(options),
      context_(context),
      feed_(source, options.data, context),
      layout_(options.planes, source.numbering(), feed_.observation()) {
  const PlaneOptions& planes = options.planes;
  const int together = planes.join_channels || planes.shares_density() ? planes.channels_out : 1;
  const int sets = layout_.slices() / together;
  const double set_bytes =
      source.product_bytes() * static_cast<double>(options.data.selection.products.size()) / sets;
  check_room(feed_.origin(), set_bytes, options.memory_budget());
  const double fitting =
      std::floor(share_for_samples * options.memory_budget() / std::max(set_bytes, 1.0));
  batch_slices_ = together * static_cast<int>(std::clamp<double>(fitting, 1, sets));
  if (batch_slices_ == layout_.slices()) return;
  context.notice(fmt::format("Reading the data {} times, to stay within {}",
                             (layout_.slices() - 1) / batch_slices_ + 1,
                             format_bytes(options.memory_budget())));
}

SliceCollector SliceReader::start_batch() {
  const IndexRange slices{next_slice_, std::min(next_slice_ + batch_slices_, layout_.slices())};
  next_slice_ = slices.end;
  return {layout_, slices, options_.data.selection.products.size()};
}

ImageGeometry SliceReader::survey(const ImageGeometry& wanted, double field_rad,
                                  const std::function<void()>& between_chunks) {
  SliceCollector collector = start_batch();
  // A scale that is still to be chosen will keep every sample.
  if (wanted.scale_rad > 0) feed_.keep_within(wanted);
  summary_ = feed_.read_all([&](ProductChunks chunks) {
    collector.add(std::move(chunks));
    between_chunks();
  });
  batch_bytes_ = collector.bytes();
  batch_ = collector.finish();
  std::vector<const SampleSet*> sets(batch_.size());
  std::ranges::transform(batch_, sets.begin(),
                         [](const Slice& slice) { return slice.products.data(); });
  geometry_ = choose_geometry(wanted, summary_, sets, context_, field_rad);
  log_samples(summary_, geometry_, options_.weighting, context_);
  return geometry_;
}

std::vector<Slice> SliceReader::next_batch() {
  if (batch_.empty() && next_slice_ < layout_.slices()) {
    SliceCollector collector = start_batch();
    feed_.read_all([&](ProductChunks chunks) { collector.add(std::move(chunks)); });
    batch_bytes_ = collector.bytes();
    batch_ = collector.finish();
  }
  const StageTimer timer(context_, "weight");
  weight_slices(options_.weighting, geometry_, options_.planes, batch_);
  return std::exchange(batch_, {});
}

}  // namespace uvsplat
