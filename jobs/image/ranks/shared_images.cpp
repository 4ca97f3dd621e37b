#include "jobs/image/ranks/shared_images.hpp"

namespace uvsplat {
namespace {

/// Calls change(pixels): in place on the host, or else on a copy that may go back.
template <class Change>
void on_pixels(Backend& backend, Image& image, bool keeps, Change&& change) {
  if (HostImage* own = image.host_pixels()) {
    own->remainders.clear();
    return change(std::span(own->pixels));
  }
  HostImage copy = backend.download(image);
  change(std::span(copy.pixels));
  if (keeps) backend.upload(copy, image);
}

}  // namespace

void sum_to_leader(Team& team, Backend& backend, Image& image) {
  if (team.size() == 1) return;
  on_pixels(backend, image, team.leads(), [&](std::span<float> all) { team.sum_to_leader(all); });
}

void broadcast(Team& team, Backend& backend, Image& image) {
  if (team.size() == 1) return;
  on_pixels(backend, image, !team.leads(),
            [&](std::span<float> all) { team.broadcast(std::as_writable_bytes(all)); });
}

}  // namespace uvsplat
