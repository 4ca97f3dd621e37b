#include "jobs/image/checkpoints.hpp"

#include "compute/sparse_image.hpp"

namespace uvsplat {
namespace {

/// Writing takes no more than one part in so many of the time.
constexpr int min_rest = 50;

}  // namespace

std::vector<PlaneId> modelled_planes(const ImagingOptions& options) {
  std::vector<PlaneId> ids;
  for (PlaneId id : OutputNames(options).planes()) {
    for (; id.channel != mfs_channel && id.term < options.planes.nterms; ++id.term)
      ids.push_back(id);
  }
  return ids;
}

FilesToContinue files_to_continue(const ImagingOptions& options) {
  const OutputNames names(options);
  FilesToContinue found;
  std::map<std::filesystem::path, bool> from_zero;
  for (const PlaneId id : modelled_planes(options)) {
    for (const auto& path : {names.checkpoint(id), names.image(id, ImageRole::model)}) {
      std::error_code ignored;
      if (!std::filesystem::exists(path, ignored) || !found.paths.emplace(id, path).second ||
          from_zero.contains(path))
        continue;
      from_zero[path] = read_provenance(path).value_or(Provenance()).from_zero;
      found.from_zero |= from_zero[path];
    }
  }
  std::erase_if(found.paths,
                [&](const auto& plane) { return from_zero[plane.second] != found.from_zero; });
  return found;
}

void Checkpoints::keep(const CleanGroup& group) {
  const Clock::time_point start = Clock::now();
  const bool is_due = start >= next_write_;
  for (SliceImager* slice : group.slices) {
    const Imaging& imaging = slice->imaging();
    for (int i = 0; i < group.products.size() * imaging.terms; ++i) {
      const std::size_t product = group.products.begin + i / imaging.terms;
      const PlaneId id{slice->slice().interval, slice->slice().channel, product, i % imaging.terms};
      Model& model = unwritten_[id] = {slice->label(product, ImageRole::model), imaging.geometry};
      model.label.id = id;
      const Image& image = slice->model(product, id.term);
      model.pixels = nonzero_pixels(*imaging.backend, image);
      // The host's model is written where it lies. A device's is rebuilt from its few pixels.
      HostImage unused;
      if (is_due && imaging.backend->gpu_device() == nullptr)
        write(model.label, imaging.backend->view(image, unused));
    }
  }
  if (!is_due) return;
  write();
  next_write_ = Clock::now() + min_rest * (Clock::now() - start);
}

void Checkpoints::write(const PlaneLabel& label, const HostImage& image) {
  outputs_.write_checkpoint(label, image);
  has_written_ = true;
  unwritten_.erase(PlaneId(label.id));
}

void Checkpoints::write() {
  const Clock::time_point start = Clock::now();
  while (!unwritten_.empty()) {
    const auto& [label, geometry, pixels] = unwritten_.begin()->second;
    HostImage image(geometry);
    for (const auto& [x, y, value] : pixels) image.at(x, y) = value;
    write(label, image);
  }
  next_write_ = Clock::now() + min_rest * (Clock::now() - start);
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

}  // namespace uvsplat
