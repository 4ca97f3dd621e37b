#include "api/checkpoints.hpp"

namespace uvsplat {
namespace {

/// Writing takes no more than one part in so many of the time.
constexpr int least_rest = 50;

}  // namespace

void Checkpoints::keep(const CleanGroup& group) {
  for (SliceImager* slice : group.slices) {
    const Imaging& imaging = slice->imaging();
    for (int i = 0; i < group.products.size() * imaging.terms; ++i) {
      const std::size_t product = group.products.begin + i / imaging.terms;
      const PlaneId id{slice->slice().interval, slice->slice().channel, product, i % imaging.terms};
      Model& model = unwritten_[id] = {
          {id, ImageRole::model, slice->observation(), {}, slice->weight(product)},
          imaging.geometry};
      HostImage copy;
      const HostImage& image = imaging.backend->view(slice->model(product, id.term), copy);
      for (int y = 0; y < image.geometry.height; ++y) {
        for (int x = 0; x < image.geometry.width; ++x) {
          if (image.at(x, y) != 0) model.pixels.push_back({x, y, image.at(x, y)});
        }
      }
    }
  }
  if (Clock::now() >= next_write_) write();
}

void Checkpoints::write() {
  const Clock::time_point start = Clock::now();
  for (; !unwritten_.empty(); unwritten_.erase(unwritten_.begin())) {
    const auto& [label, geometry, pixels] = unwritten_.begin()->second;
    HostImage image(geometry);
    for (const auto& [x, y, value] : pixels) image.at(x, y) = value;
    write_fits_image(outputs_.names().checkpoint(label.id), image, outputs_.header_for(label));
    has_written_ = true;
  }
  next_write_ = Clock::now() + least_rest * (Clock::now() - start);
}

void Checkpoints::rescue(const RunContext& context) {
  try {
    write();
    if (has_written_)
      context.warning("the last finished major cycle's model is kept; add --continue to go on");
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the first error is the news.
  }
}

void Checkpoints::settle(bool have_them) {
  if (!have_them) write();
  unwritten_.clear();
}

void Checkpoints::remove() const {
  std::error_code ignored;
  for (const PlaneId id : outputs_.names().planes()) {
    if (outputs_.names().in_cube(id))
      std::filesystem::remove(outputs_.names().checkpoint(id), ignored);
  }
}

}  // namespace uvsplat
