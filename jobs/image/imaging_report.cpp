#include "jobs/image/imaging_report.hpp"

#include "compute/registry.hpp"

namespace uvsplat {

const PlaneReport& ImagingReport::headline() const {
  for (const auto& [id, plane] : planes) {
    if (plane.label.weight > 0) return plane;
  }
  return planes.begin()->second;
}

bool ImagingReport::keep_worst(const Verification& found) {
  if (verification && verification->error >= found.error) return false;
  verification = found;
  return true;
}

void ImagingReport::add(const PlaneLabel& label, const HostImage& image,
                        std::filesystem::path file) {
  if (label.id.term > 0 || label.role == ImageRole::psf || label.role > ImageRole::image) return;
  PlaneReport& plane = planes[label.id];
  const ImageStatistics statistics = image_statistics(image);
  if (label.role == ImageRole::model) {
    plane.model_flux_jy = statistics.sum;
  } else if (label.role == ImageRole::residual) {
    plane.residual_rms_jy = statistics.rms;
  } else {
    std::tie(plane.label, plane.file, plane.image) = std::tuple(label, std::move(file), statistics);
  }
}

}  // namespace uvsplat
