#include "viewer/live/scan.hpp"

#include <fmt/core.h>

#include "engine/core/text.hpp"
#include "engine/plot/captions.hpp"

namespace uvsplat::live {

PlaneList Scan::planes() const {
  const int depth = made.size[2];
  PlaneList list;
  for (int i = 0; i < static_cast<int>(made.coils()) * depth; ++i) {
    list.push_back({{.channel = i},
                    join_captions({made.coils() > 1 ? fmt::format("coil {}", i / depth) : "",
                                   depth > 1 ? fmt::format("slice {}", i % depth) : ""})});
  }
  return list;
}

HostImage Scan::slice(PlaneId plane) const {
  const auto [width, height, depth] = made.size;
  HostImage image({width, height});
  std::size_t index = plane.channel / depth * made.pixels() + plane.channel % depth;
  for (int x = 0; x < width; ++x) {
    for (int y = 0; y < height; ++y, index += depth) image.at(x, y) = std::abs(made.images[index]);
  }
  return image;
}

std::shared_ptr<OpenData> open_scan(const mri::MriOptions& options, const RunContext& context) {
  const auto scan = std::make_shared<Scan>(Scan{mri::read_kspace(options.files, context)});
  scan->made = mri::reconstruct(scan->kspace, options, context);
  auto open = std::make_shared<OpenData>();
  open->source.inputs = {options.files.data};
  open->name = printable(options.files.data.filename().string());
  open->picture = FitsImage{scan->slice({.channel = 0})};
  open->scan = scan;
  return open;
}

}  // namespace uvsplat::live
