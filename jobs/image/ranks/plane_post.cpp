#include "jobs/image/ranks/plane_post.hpp"

namespace uvsplat {
namespace {

/// What precedes a slice's planes.
struct Cover {
  std::size_t planes = 0;
  int blank_planes = 0;
  CleanStop stop = CleanStop::threshold;
  int components = 0;
  int major_cycles = 0;
  int divergences = 0;
  Verification verification;
};

struct Stamp {
  PlaneId id;
  ImageRole role = ImageRole::image;
  std::optional<Beam> beam;
  double weight = 0;
  GriddedBand gridded;
};

}  // namespace

PlanePost::PlanePost(const Division& division, const PlaneLayout& layout, PlaneSink deliver,
                     ImagingReport& report)
    : layout_(layout), team_(division.team()), deliver_(std::move(deliver)), report_(report) {
  const int intervals = layout.interval_of(layout.slices() - 1) + 1;
  for (int rank = 0; rank < team_.size(); ++rank)
    slices_to_come_.push_back(intervals * division.channels_of(rank).size());
}

void PlanePost::hold(const PlaneLabel& label, const HostImage& image) {
  held_.emplace_back(label, image);
}

bool PlanePost::exchange(const ImageGeometry& geometry) {
  if (!team_.leads()) {
    const CleanOutcome clean = std::exchange(report_.clean, {}).value_or(CleanOutcome());
    Cover cover{held_.size(),
                std::exchange(report_.blank_planes, 0),
                clean.stop,
                clean.components,
                clean.major_cycles,
                clean.divergences,
                report_.verification.value_or(Verification())};
    team_.send_to_leader(bytes_of(cover));
    for (const auto& [label, image] : std::exchange(held_, {})) {
      Stamp stamp{label.id, label.role, label.beam, label.weight, label.gridded};
      team_.send_to_leader(bytes_of(stamp));
      team_.send_to_leader(std::as_bytes(std::span(image.pixels)));
    }
    return false;
  }
  bool took = false;
  for (int rank = 1; rank < team_.size(); ++rank) {
    if (slices_to_come_[rank] == 0) continue;
    --slices_to_come_[rank];
    took = true;
    Cover cover;
    team_.receive(rank, bytes_of(cover));
    report_.blank_planes += cover.blank_planes;
    if (report_.clean)
      report_.clean->add(cover.stop, cover.components, cover.major_cycles, cover.divergences);
    if (cover.verification.pixels > 0) report_.keep_worst(cover.verification);
    HostImage image(geometry);
    for (std::size_t i = 0; i < cover.planes; ++i) {
      Stamp stamp;
      team_.receive(rank, bytes_of(stamp));
      team_.receive(rank, std::as_writable_bytes(std::span(image.pixels)));
      PlaneLabel label = label_plane(layout_, stamp.id, stamp.role, stamp.gridded);
      label.beam = stamp.beam;
      label.weight = stamp.weight;
      deliver_(label, image);
    }
  }
  return took;
}

}  // namespace uvsplat
