#include "jobs/image/planes/slice_reader.hpp"

#include <cmath>
#include <cstdlib>
#include <future>

#include <fmt/core.h>

#include "engine/core/units.hpp"
#include "engine/samples/auto_geometry.hpp"

namespace uvsplat {
namespace {

/// The rest is for the operators and the images.
constexpr double share_for_samples = 1.0 / 3;
/// A longer cube than this goes through the disk, however much memory there is.
constexpr double min_stored_batch = 64;
constexpr double stored_batch_bytes = 64e6;

/// Each output channel has its own copy of a row's coordinates, which outweigh three samples.
double growth_in_planes(const PlaneOptions& planes, const Numbering& numbering) {
  constexpr double row_in_samples = 40.0 / 12;
  return 1 + row_in_samples * (planes.channels_out - 1) /
                 static_cast<double>(numbering.channels.size());
}

}  // namespace

std::filesystem::path scratch_folder(const ImagingOptions& options) {
  if (!options.temp_dir.empty()) return options.temp_dir;
  const char* named = std::getenv("TMPDIR");
  if (named != nullptr && *named != '\0') return named;
  const std::filesystem::path beside = std::filesystem::path(options.name).parent_path();
  return beside.empty() ? "." : beside;
}

SliceReader::SliceReader(VisibilitySource& source, const ImagingOptions& options,
                         const Division& division, const MemoryBudget& budget,
                         const RunContext& context, bool one_batch)
    : source_(source),
      options_(options),
      division_(division),
      budget_(budget),
      context_(context),
      feed_(source, options.data, context, division.team()),
      layout_(options.planes, source.numbering(), feed_.observation()) {
  const PlaneOptions& planes = options.planes;
  const int joined = planes.join_channels || planes.shares_density() ? planes.channels_out : 1;
  const int together = one_batch ? layout_.slices() : joined;
  const int sets = layout_.slices() / together;
  const int own_sets =
      sets * division.channels_of(division.team().rank()).size() / planes.channels_out;
  const double bytes = source.product_bytes() * growth_in_planes(planes, source.numbering()) *
                       static_cast<double>(options.data.selection.sets());
  const double own_fitting =
      std::floor(share_for_samples * budget.spare_bytes() * own_sets / std::max(bytes, 1.0));
  const double flat_sets =
      std::max(min_stored_batch, std::floor(stored_batch_bytes * own_sets / std::max(bytes, 1.0)));
  // Those who share rows must take the same batches.
  const auto least = [&](double own) {
    return std::ranges::min(gather_all(division.row_team(), std::vector{own}));
  };
  const double fitting = least(own_fitting);
  const double stored = least(std::min(fitting, flat_sets));
  if (together == 1 && planes.intervals_out == 1 && stored >= 1 && stored < own_sets) {
    if (least(open_store(static_cast<int>(stored)) ? 1 : 0) == 1) {
      batch_slices_ = static_cast<int>(stored);
      if (fitting < own_sets) {
        context.notice(fmt::format("Sorting the channels into a scratch file, to stay within {}",
                                   format_bytes(budget.host_bytes)));
      }
      return;
    }
    store_.reset();
  }
  caches_ = fitting < 1;
  if (caches_) scratch()->expect(bytes);
  batch_slices_ = together * (caches_ || fitting >= own_sets ? sets : static_cast<int>(fitting));
  if (batch_slices_ == layout_.slices()) return;
  context.notice(fmt::format("Reading the data {} times, to stay within {}",
                             (own_sets * together - 1) / batch_slices_ + 1,
                             format_bytes(budget.host_bytes)));
}

const std::shared_ptr<ScratchFile>& SliceReader::scratch() {
  if (!scratch_) scratch_ = std::make_shared<ScratchFile>(scratch_folder(options_));
  return scratch_;
}

bool SliceReader::open_store(int batch_channels) {
  try {
    store_.emplace(scratch_folder(options_),
                   source_.product_bytes() * static_cast<double>(options_.data.selection.sets()),
                   layout_, division_.channels_of(division_.team().rank()).begin, batch_channels);
  } catch (const ResourceError&) {
    return false;
  }
  return true;
}

DataSummary SliceReader::read_data(const std::function<void(ProductChunks)>& take, bool to_disk,
                                   const std::function<void()>& between_chunks) {
  // One chunk goes to the disk while the next is read.
  std::future<void> adding;
  DataSummary summary = feed_.read_all([&](ProductChunks chunks) {
    if (adding.valid()) adding.get();
    if (to_disk) {
      adding = std::async(std::launch::async, take, std::move(chunks));
    } else {
      take(std::move(chunks));
    }
    between_chunks();
  });
  if (adding.valid()) adding.get();
  return summary;
}

void SliceReader::visit_samples(const std::function<void(const SampleSet&)>& visit) const {
  for (const Slice& slice : batch_)
    slice.for_each_part([&](const std::vector<SampleSet>& products) { visit(products[0]); },
                        context_);
  const IndexRange own = division_.channels_of(division_.team().rank());
  for (int channel = own.begin; store_ && channel < own.end; channel += batch_slices_) {
    context_.check_stop();
    SampleSet first_product;
    store_->replay(channel,
                   [&](ProductChunks chunks) { first_product.push_back(std::move(chunks[0])); });
    visit(first_product);
  }
}

DataSummary SliceReader::read_batch(const std::function<void()>& between_chunks) {
  const IndexRange own = division_.channels_of(division_.team().rank());
  const auto is_others = [&](int channel) { return channel < own.begin || channel >= own.end; };
  const auto skip_others = [&] {
    while (next_slice_ < layout_.slices() && is_others(layout_.channel_of(next_slice_)))
      ++next_slice_;
  };
  skip_others();
  const int first =
      std::exchange(next_slice_, std::min(next_slice_ + batch_slices_, layout_.slices()));
  SliceCollector collector(layout_, {first, next_slice_}, options_.data.selection);
  skip_others();
  if (caches_) collector.use_cache(scratch(), light_part_bytes(budget_));
  const auto add = std::bind_front(&SliceCollector::add, &collector);
  DataSummary summary;
  if (store_) {
    const StageTimer timer(context_, "scratch");
    store_->replay(first, add);
  } else {
    summary = read_data(add, caches_, between_chunks);
  }
  batch_ = collector.finish();
  std::erase_if(batch_, [&](const Slice& slice) { return is_others(slice.channel); });
  return summary;
}

ImageGeometry SliceReader::survey(const ImageGeometry& wanted, double field_rad,
                                  const std::function<void()>& between_chunks) {
  // A scale that is still to be chosen will keep every sample.
  if (wanted.scale_rad > 0) feed_.keep_within(wanted);
  summary_ = store_
                 ? read_data(std::bind_front(&ChannelStore::append, &*store_), true, between_chunks)
                 : read_batch(between_chunks);
  WantedField field{field_rad, field_rad > 0};
  if (wanted.width == 0 && !field.of_beam) {
    const SampleVisit samples = std::bind_front(&SliceReader::visit_samples, this);
    samples([&](const SampleSet& chunks) {
      field.radians = std::max(field.radians, suggest_field_rad(chunks, summary_.extent.max_uv));
    });
    field.find_sources = [this, samples](const ImageGeometry& image) {
      const double visible_rad =
          visible_field_rad(source_.stations(), observation().centre_frequency_hz);
      return find_far_sources(samples, image, visible_rad, division_.team(), context_);
    };
    // The images may take a third of the memory.
    const double images = images_held(
        options_, options_.planes.join_channels ? options_.planes.channels_out : 1, false);
    while (3 * images * sizeof(float) * std::pow(field.max_size, 2) > budget_.spare_bytes() &&
           field.max_size > 256)
      field.max_size /= 2;
    field.max_size = std::ranges::min(gather_all(division_.team(), std::vector{field.max_size}));
    field.radians = std::ranges::max(gather_all(division_.team(), std::vector{field.radians}));
  }
  geometry_ = choose_geometry(wanted, summary_, field, context_);
  log_samples(summary_, geometry_, options_.weighting, context_);
  return geometry_;
}

std::vector<Slice> SliceReader::next_batch() {
  if (batch_.empty() && next_slice_ < layout_.slices()) {
    scratch_.reset();
    read_batch([] {});
  }
  const StageTimer timer(context_, "weight");
  weight_slices(options_.imaging_weights(), geometry_, options_.planes, batch_, context_,
                division_.row_team());
  return std::exchange(batch_, {});
}

}  // namespace uvsplat
