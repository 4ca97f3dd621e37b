#include "jobs/image/ranks/division.hpp"

#include "compute/gridder_choice.hpp"
#include "engine/core/error.hpp"
#include "engine/formats/datasets/open_source.hpp"

namespace uvsplat {
namespace {

/// Some of a source's channels, under the labels of them all.
class ChannelBlock final : public VisibilitySource {
 public:
  ChannelBlock(std::unique_ptr<VisibilitySource> whole, std::unique_ptr<VisibilitySource> own)
      : whole_(std::move(whole)), own_(std::move(own)) {}

  const Observation& observation() const override { return whole_->observation(); }
  const Numbering& numbering() const override { return whole_->numbering(); }
  Instrument instrument() override { return own_->instrument(); }
  std::vector<std::vector<Station>> stations() override { return whole_->stations(); }
  ProductChunks next_products() override { return own_->next_products(); }
  void rewind() override { own_->rewind(); }
  SampleCounts counts() const override { return own_->counts(); }
  double fraction_read() const override { return own_->fraction_read(); }
  double product_bytes() const override { return own_->product_bytes(); }

 private:
  std::unique_ptr<VisibilitySource> whole_;
  std::unique_ptr<VisibilitySource> own_;
};

}  // namespace

Division::Division(const PlaneOptions& planes, Team& team)
    : team_(team),
      channels_(planes.channels_out),
      by_channel_(team.size() > 1 && channels_ >= team.size() && !planes.join_channels &&
                  !planes.shares_density() && !planes.psf_grid.is_on()) {}

IndexRange Division::channels_of(int rank) const {
  if (!by_channel_) return {0, channels_};
  return {channels_ * rank / team_.size(), channels_ * (rank + 1) / team_.size()};
}

std::unique_ptr<VisibilitySource> Division::open(const ImagingOptions& options,
                                                 const SourceOpener& opener,
                                                 const RunContext& context) const {
  Selection selection = options.data.selection;
  selection.remainders = options.epsilon < min_single_epsilon;
  if (opener) return opener(selection);
  auto source =
      open_source(options.data.inputs, selection, context, {row_team().rank(), row_team().size()});
  if (!by_channel_) return source;
  const PlaneLayout layout(options.planes, source->numbering(), source->observation());
  const IndexRange own = channels_of(team_.rank());
  (selection.spectral ? selection.formed_channels : selection.channels) =
      hull(layout.channels_of(own.begin), layout.channels_of(own.end - 1));
  return std::make_unique<ChannelBlock>(std::move(source),
                                        open_source(options.data.inputs, selection, {}));
}

ImagingOptions options_of_rank(ImagingOptions options, const Team& team) {
  if (team.size() > 1 && options.epsilon < min_epsilon_in_floats)
    throw UsageError("--mpi sums its images in floats, so it needs an --epsilon of 1e-6 or more");
  if (team.size_on_host() == 1) return options;
  if (options.memory_bytes == 0)
    options.memory_bytes = options.memory_budget() / team.size_on_host();
  // `auto` weighs a rank's GPU later, and would take one that is named here.
  const bool uses_vulkan =
      options.gridder != automatic_gridder && find_gridder(options.gridder).uses_vulkan();
  if (!uses_vulkan || !options.device.selector.empty() || !gpu::may_have_hardware()) return options;
  try {
    options.device.selector = device_of_rank(gpu::list_devices(), team.rank_on_host());
  } catch (const ResourceError&) {  // NOLINT(bugprone-empty-catch): starting the gridder says more.
  }
  return options;
}

}  // namespace uvsplat
