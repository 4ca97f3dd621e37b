#include "bindings/held_images.hpp"

#include <limits>

#include <fmt/core.h>

#include "bindings/monitor_observer.hpp"
#include "engine/core/error.hpp"
#include "engine/formats/fits/fits_image.hpp"
#include "jobs/options/command_line.hpp"
#include "jobs/options/set_flags.hpp"
#include "jobs/report/json_report.hpp"

namespace uvsplat {
namespace {

ImagePlane plane_of(const PlaneLabel& label, const HostImage& image, const ImageHeader& header) {
  const ImageGeometry& geometry = image.geometry;
  ImagePlane plane{.kind = std::string(name_of(label.role)),
                   .polarisation = std::string(name_of(header.product)),
                   .channel = label.id.channel,
                   .interval = label.id.interval,
                   .term = label.id.term,
                   .width = geometry.width,
                   .height = geometry.height,
                   .pixels = {image.pixels.begin(), image.pixels.end()},
                   .header = plane_header_text(geometry, header, 2)};
  for (int y = 0; !geometry.on_sky(0, 0) && y < geometry.height; ++y) {
    for (int x = 0; x < geometry.width; ++x) {
      if (!geometry.on_sky(x, y))
        plane.pixels[std::size_t{1} * y * geometry.width + x] =
            std::numeric_limits<float>::quiet_NaN();
    }
  }
  return plane;
}

auto key(const ImagePlane& plane) {
  return std::tie(plane.channel, plane.interval, plane.term, plane.polarisation, plane.kind);
}

}  // namespace

std::unique_lock<std::mutex> turn_at_files() {
  static std::mutex readers;
  return std::unique_lock(readers);
}

Delivery HeldImages::delivery(const ImagingOptions& options) {
  const auto take = [this](const PlaneLabel& label, const HostImage& pixels,
                           const ImageHeader& header) {
    HeldPlane plane{plane_of(label, pixels, header), plane_header_text(pixels.geometry, header, 4)};
    // A run that turns from a faulty device to the CPU delivers its planes again.
    std::erase_if(planes, [&](const ImagePlane& old) { return key(old) == key(plane); });
    planes.push_back(std::move(plane));
  };
  return {.writes_files = !options.name.empty(), .take = take};
}

ImagingOptions ImageRequest::parse(ImageFlags& flags) const {
  set_keywords(flags.groups(), options);
  ImagingOptions imaging = flags.options({inputs});
  if (!mask.pixels.empty()) {
    const ImageGeometry& shape = mask.geometry;
    if (imaging.width == 0)
      std::tie(imaging.width, imaging.height) = std::tie(shape.width, shape.height);
    require(imaging.width == shape.width && imaging.height == shape.height,
            fmt::format("the mask has the shape ({}, {}), and the image ({}, {}); leave out size, "
                        "or make them agree",
                        shape.height, shape.width, imaging.height, imaging.width));
    require(imaging.mask.empty() && imaging.clean_steps.empty(),
            "an array as the mask cannot go with --fits-mask or --clean-steps; choose one");
  }
  imaging.command_line = image_command_line(imaging);
  if (!mask.pixels.empty()) imaging.drawn_mask = std::make_shared<HostImage>(mask);
  require(!imaging.name.empty() ||
              !(imaging.continues || imaging.save_source_list || imaging.update_model),
          "--continue, --save-source-list and --update-model-required work on files; add --name");
  return imaging;
}

HeldImages hold_images(const ImageRequest& request, const Monitor& monitor) {
  const auto turn = turn_at_files();
  ImageFlags flags;
  const ImagingOptions imaging = request.parse(flags);
  MonitorObserver observer(monitor);
  HeldImages held;
  Delivery delivery = held.delivery(imaging);
  delivery.gains_prefix = request.gains_prefix;
  held.report = report_json(
      imaging, run_reported(imaging, flags.report, observer.context(), observer, delivery),
      observer);
  return held;
}

}  // namespace uvsplat
