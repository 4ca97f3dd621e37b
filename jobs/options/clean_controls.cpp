#include "jobs/options/clean_controls.hpp"

#include <algorithm>
#include <vector>

#include <fmt/core.h>

#include "engine/core/error.hpp"

namespace uvsplat {
namespace {

void validate_averaged_channels(const PlaneOptions& planes) {
  const int averages = planes.deconvolution_channels;
  require(averages >= 0 && averages <= planes.channels_out,
          fmt::format(
              "--deconvolution-channels is {}; it must be from 1 to --channels-out, which is {}",
              averages, planes.channels_out));
  if (averages == 0 || averages == planes.channels_out) return;
  require(
      planes.spectral_terms > 0,
      "--deconvolution-channels gives each channel its model from a fit; add --join-channels and "
      "--fit-spectral-pol 2, say");
  require(planes.spectral_terms <= averages,
          fmt::format(
              "--deconvolution-channels {} cannot fix the {} terms of --fit-spectral-pol; raise "
              "the one, or lower the other",
              averages, planes.spectral_terms));
}

void validate_joining(const ImagingOptions& options) {
  const PlaneOptions& planes = options.planes;
  require(!planes.squared_channel_joining || planes.join_channels,
          "--squared-channel-joining is a way to join channels; add --join-channels");
  require(
      !planes.squared_channel_joining || options.clean.negatives == Negatives::allow,
      "--squared-channel-joining finds peaks without a sign; leave it out, or --no-negative and "
      "--stop-negative");
  for (const Product product : planes.linked_products) {
    require(std::ranges::count(options.data.selection.products, product) > 0,
            fmt::format("--link-polarizations has {}, which is not imaged; add it to --pol",
                        name_of(product)));
  }
}

void validate_psf_grid(const ImagingOptions& options) {
  const PsfGrid& grid = options.planes.psf_grid;
  require(std::min(grid.columns, grid.rows) >= 1 &&
              std::max(grid.columns, grid.rows) <= max_psf_cells_across,
          fmt::format("--dd-psf-grid takes two counts from 1 to {}, such as 3 3",
                      max_psf_cells_across));
  if (!grid.is_on()) return;
  require(
      options.planes.nterms == 1,
      "--dd-psf-grid has no PSFs for the terms of --nterms; use --channels-out, --join-channels "
      "and --fit-spectral-pol in its place");
  if (options.width > 0) check_cells(grid, options.width, options.height);
}

}  // namespace

void validate_clean_controls(const ImagingOptions& options) {
  validate_averaged_channels(options.planes);
  validate_joining(options);
  validate_psf_grid(options);
  require(
      !options.clean.skips_final_iteration || !options.automatic_depth,
      "the default depth judges true residuals, so --skip-final-iteration needs a threshold; add "
      "--auto-threshold 3, say");
}

bool keeps_residuals(const ImagingOptions& options) {
  const CleanSettings& clean = options.clean;
  return clean.skips_final_iteration || options.planes.psf_grid.is_on() ||
         (clean.has_auto_mask() && clean.mode != MajorIterationMode::single);
}

int images_for_clean_controls(const ImagingOptions& options, std::size_t slices) {
  // With their margins, the windows cover a large image about three times.
  constexpr int images_in_windows = 3;
  const PlaneOptions& planes = options.planes;
  const auto channels = static_cast<int>(slices);
  // A PSF, and for each product a residual and a model.
  const int in_channel = 1 + 2 * static_cast<int>(options.data.selection.products.size());
  const int averages = planes.deconvolution_channels % planes.channels_out;
  int images = averages * in_channel + (options.clean.local_rms.image.empty() ? 0 : 2);
  if (const PsfGrid& grid = planes.psf_grid; grid.is_on())
    images +=
        images_in_windows * channels + 1 + images_in_windows * channels * in_channel / grid.cells();
  return images;
}

}  // namespace uvsplat
