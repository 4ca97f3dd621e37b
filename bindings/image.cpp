#include "uvsplat/image.hpp"

#include <limits>
#include <mutex>

#include <fmt/core.h>

#include "bindings/monitor_observer.hpp"
#include "engine/core/error.hpp"
#include "engine/formats/fits/fits_image.hpp"
#include "jobs/options/command_line.hpp"
#include "jobs/options/image_flags.hpp"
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
                   .header = plane_header_text(geometry, header)};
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

const ImagePlane& ImageResult::operator[](std::string_view kind) const {
  const ImagePlane* found = nullptr;
  for (const ImagePlane& plane : planes) {
    if (plane.kind == kind && (!found || plane.channel < found->channel)) found = &plane;
  }
  if (!found) throw UsageError(fmt::format("this run made no plane of the kind '{}'", kind));
  return *found;
}

ImageResult image(const std::vector<std::filesystem::path>& inputs, const Options& options,
                  const Monitor& monitor) {
  // Neither casacore nor cfitsio may be used from two threads at once.
  static std::mutex readers;
  const std::scoped_lock turn(readers);
  ImageFlags flags;
  set_keywords(flags.groups(), options);
  ImagingOptions imaging = flags.options({{inputs.begin(), inputs.end()}});
  imaging.command_line = image_command_line(imaging);
  if (imaging.name.empty() &&
      (imaging.cube || imaging.continues || imaging.save_source_list || imaging.update_model)) {
    throw UsageError(
        "--cube, --continue, --save-source-list and --update-model-required work on files; add "
        "--name");
  }
  MonitorObserver observer(monitor);
  ImageResult result;
  const Delivery delivery{
      .writes_files = !imaging.name.empty(),
      .take = [&](const PlaneLabel& label, const HostImage& pixels, const ImageHeader& header) {
        ImagePlane plane = plane_of(label, pixels, header);
        // A run that turns from a faulty device to the CPU delivers its planes again.
        std::erase_if(result.planes, [&](const ImagePlane& old) { return key(old) == key(plane); });
        result.planes.push_back(std::move(plane));
      }};
  result.report = report_json(
      imaging, run_reported(imaging, flags.report, observer.context(), observer, delivery),
      observer);
  return result;
}

std::string_view version() {
  return UVSPLAT_VERSION;
}

}  // namespace uvsplat
