#include "bindings/clean_arrays.hpp"

#include <array>

#include <fmt/core.h>

#include "bindings/arguments.hpp"
#include "bindings/monitor_observer.hpp"
#include "compute/gridder_choice.hpp"
#include "compute/vulkan_limit.hpp"
#include "engine/clean/cotton_schwab.hpp"
#include "engine/clean/minor/convolver.hpp"
#include "engine/clean/restore.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "jobs/options/imaging_flags.hpp"
#include "jobs/options/set_flags.hpp"

namespace uvsplat {
namespace {

constexpr double pixel_rad = 1e-7;

/// Cut down or padded with zeros, about the centre.
HostImage resized(const HostImage& source, const ImageGeometry& geometry) {
  HostImage target(geometry);
  const int left = source.geometry.centre_x() - geometry.centre_x();
  const int below = source.geometry.centre_y() - geometry.centre_y();
  const IndexRange columns =
      overlap(IndexRange{0, geometry.width}, {-left, source.geometry.width - left});
  const IndexRange rows =
      overlap(IndexRange{0, geometry.height}, {-below, source.geometry.height - below});
  for (int y = rows.begin; y < rows.end; ++y) {
    for (int x = columns.begin; x < columns.end; ++x)
      target.at(x, y) = source.at(x + left, y + below);
  }
  return target;
}

ImagingOptions parse_options(const Options& options) {
  ImagingFlags flags;
  std::array groups{flags.step_group(), flags.pick("Gridding", {"gridder", "device", "threads"})};
  std::erase_if(groups.front().flags, [](const Flag& flag) {
    return flag.name == "fits-mask" || flag.name == "clean-border" || flag.name == "horizon-mask" ||
           flag.name == "local-rms-image";
  });
  set_keywords(groups, options);
  ImagingOptions parsed = flags.options({{"arrays"}});
  validate(parsed);
  return parsed;
}

std::string gridder_for(const ImageGeometry& geometry, const std::string& wanted) {
  if (fits_vulkan(geometry)) return wanted;
  if (lower_case(wanted) == automatic_gridder) return "cpu";
  if (!find_gridder(wanted).uses_vulkan()) return wanted;
  throw ResourceError(fmt::format("dirty needs {}; use the gridder cpu", beyond_vulkan));
}

void normalise(HostImage& dirty, HostImage& psf) {
  const auto largest = [](std::string_view name, const HostImage& image) {
    return largest_magnitude(name, image.pixels.size(),
                             [&](std::size_t i) { return std::abs(image.pixels[i]); });
  };
  if (dirty.pixels.empty()) throw UsageError("dirty has no pixels");
  if (std::max(dirty.geometry.width, dirty.geometry.height) > max_image_side)
    throw UsageError(fmt::format("dirty has a side of more than {} pixels", max_image_side));
  if (psf.geometry.width < dirty.geometry.width || psf.geometry.height < dirty.geometry.height)
    throw UsageError("psf is smaller than dirty; make it as large, or better twice as large");
  largest("dirty", dirty);
  const float peak = psf.at(psf.geometry.centre_x(), psf.geometry.centre_y());
  if (!(peak > 0.99 * largest("psf", psf))) {
    throw UsageError(fmt::format("psf must peak at its centre, [{}, {}]", psf.geometry.centre_y(),
                                 psf.geometry.centre_x()));
  }
  for (HostImage* image : {&dirty, &psf}) {
    image->geometry.scale_rad = pixel_rad;
    for (float& pixel : image->pixels) pixel /= peak;
  }
}

/// The minor cycles run on `backend`, and the major ones on `host`, which holds the PSF.
CleanedArrays clean_on(Backend& backend, Backend& host, const HostImage& dirty, Image& whole_psf,
                       const HostImage& mask, const ImagingOptions& parsed,
                       const RunContext& context) {
  const ImageGeometry& geometry = dirty.geometry;
  const HostImage& psf = *whole_psf.host_pixels();
  const auto uploaded = [&](const HostImage& pixels) {
    auto image = backend.make_image(geometry);
    backend.upload(pixels, *image);
    return image;
  };
  const HostImage inner_psf = resized(psf, geometry);
  const auto own_psf = uploaded(inner_psf);
  const auto residual = uploaded(dirty);
  const auto model = backend.make_image(geometry);
  const auto allowed = mask.pixels.empty() ? nullptr : uploaded(mask);

  const auto padded = host.make_image(psf.geometry);
  const auto primitives = make_primitives(host);
  minor::Convolver convolver(*primitives, {&whole_psf}, context);
  const auto major_cycle = [&](const RunContext& /*context*/) {
    HostImage& pixels = *padded->host_pixels();
    pixels = resized(backend.download(*model), padded->geometry());
    convolver.load(*padded);
    pixels = resized(dirty, padded->geometry());
    convolver.subtract_through_psf(0, *padded);
    backend.upload(resized(pixels, geometry), *residual);
  };

  const auto deconvolver = find_deconvolver(parsed.deconvolver).make(backend);
  CleanSet set;
  set.planes.push_back({*own_psf, *residual, *model});
  set.update_residuals = major_cycle;
  CottonSchwab cycles(backend, set, *deconvolver, parsed.clean, allowed.get());
  const CleanStop stop = cycles.run(context);
  const Beam beam = fit_beam(inner_psf, {});
  CleanedArrays cleaned{
      .model = backend.download(*model),
      .residual = backend.download(*residual),
      .beam = {beam.major_rad / pixel_rad, beam.minor_rad / pixel_rad, beam.position_angle_rad},
      .components = cycles.current().components,
      .major_cycles = cycles.current().cycle,
      .stop_reason = std::string(report_key(stop))};
  cleaned.restored = restore(cleaned.model, cleaned.residual, beam);
  return cleaned;
}

}  // namespace

CleanedArrays clean_arrays(HostImage dirty, HostImage psf, HostImage mask, const Options& options,
                           const Monitor& monitor) {
  const ImagingOptions parsed = parse_options(options);
  const ThreadLimit threads(parsed.threads);
  normalise(dirty, psf);
  mask.geometry = dirty.geometry;
  if (!mask.pixels.empty()) check_size("mask", mask.pixels.size(), dirty.pixels.size());
  MonitorObserver observer(monitor);
  const RunContext context = observer.context();

  const auto host = find_gridder("cpu").start({});
  const auto whole_psf = host->make_image(psf.geometry);
  *whole_psf->host_pixels() = std::move(psf);
  const GridderChoice choice =
      start_gridder(gridder_for(dirty.geometry, parsed.gridder), parsed.device, parsed.epsilon);
  if (choice.fell_back) choice.announce(context);
  try {
    return clean_on(*choice.backend, *host, dirty, *whole_psf, mask, parsed, context);
  } catch (const DeviceError& error) {
    if (!choice.may_fall_back()) throw;
    context.warning(error.fallback_warning());
    return clean_on(*host, *host, dirty, *whole_psf, mask, parsed, context);
  }
}

}  // namespace uvsplat
