#include "engine/formats/voltages/vdif_frames.hpp"

#include <algorithm>
#include <bit>

#include <fmt/core.h>

namespace uvsplat {
namespace {

/// As many as the file has.
std::vector<std::byte> bytes_at(const InputFile& file, std::uint64_t offset, std::uint64_t count) {
  std::vector<std::byte> bytes(std::min(count, file.size() - std::min(offset, file.size())));
  if (!bytes.empty()) file.read(offset, bytes);
  return bytes;
}

bool has_shape(const std::optional<VdifHeader>& header, const VdifShape& shape) {
  return header && header->shape == shape;
}

std::optional<VdifHeader> header_at(const InputFile& file, std::uint64_t offset) {
  return parse_vdif_header(bytes_at(file, offset, vdif_header_bytes));
}

std::optional<std::uint64_t> find_confirmed_header(const InputFile& file) {
  constexpr std::uint64_t max_bytes = 1 << 22;
  const std::vector<std::byte> bytes = bytes_at(file, 0, max_bytes);
  for (std::size_t at = 0; at < bytes.size(); at += 8) {
    const auto header = parse_vdif_header(std::span(bytes).subspan(at));
    if (!header || header->invalid || at % header->shape.frame_bytes != 0) continue;
    const auto next = header_at(file, at + header->shape.frame_bytes);
    // A fill pattern repeats itself exactly.
    if (has_shape(next, header->shape) &&
        std::tie(next->seconds, next->frame, next->station, next->thread) !=
            std::tie(header->seconds, header->frame, header->station, header->thread))
      return at;
  }
  return {};
}

/// The offset of the first header of this shape from `from` on, or else the file's size.
std::uint64_t find_header(const InputFile& file, const VdifShape& shape, std::uint64_t from,
                          const RunContext& context) {
  constexpr std::size_t block = 1 << 14;
  for (; from < file.size(); from += block) {
    context.check_stop();
    const std::vector<std::byte> bytes = bytes_at(file, from, block + vdif_header_bytes);
    for (std::size_t at = 0; at < std::min(bytes.size(), block); ++at) {
      if (has_shape(parse_vdif_header(std::span(bytes).subspan(at)), shape)) return from + at;
    }
  }
  return file.size();
}

/// Stray names, from damaged or blank headers, must not shift the antennas.
void drop_stray_threads(VdifThreads& threads) {
  std::size_t longest = 0;
  for (const auto& [name, frames] : threads) longest = std::max(longest, frames.size());
  std::erase_if(threads, [&](const auto& thread) {
    const std::vector<FoundFrame>& frames = thread.second;
    if (std::ranges::all_of(frames, &FoundFrame::invalid)) return 2 * frames.size() < longest;
    return longest >= 16 && frames.size() == 1;
  });
}

}  // namespace

std::pair<VdifHeader, std::uint64_t> first_vdif_header(const InputFile& file) {
  const std::uint64_t offset = find_confirmed_header(file).value_or(0);
  const auto header = header_at(file, offset);
  if (!header || header->shape.frame_bytes > file.size()) {
    reject_input(file.path(),
                 "it starts with neither a whole VDIF frame nor a DADA header; for the MWA's bare "
                 "samples, give --input-format mwa");
  }
  const int bits = header->shape.bits;
  if (bits > 8 || !std::has_single_bit(static_cast<unsigned>(bits))) {
    reject_input(file.path(), fmt::format("as VDIF its samples have {} bits; convert them to 1, 2, "
                                          "4 or 8 bits",
                                          bits));
  }
  return {*header, offset};
}

VdifThreads find_vdif_frames(const InputFile& file, const VdifShape& shape,
                             const RunContext& context) {
  VdifThreads threads;
  std::vector<FoundFrame>* previous = nullptr;
  for (std::uint64_t at = 0, count = 0; at + shape.frame_bytes <= file.size(); ++count) {
    if (count % 16384 == 0)
      context.progress("finding frames",
                       static_cast<double>(at) / static_cast<double>(file.size()));
    if (const auto header = header_at(file, at); has_shape(header, shape)) {
      previous = &threads[{header->station, header->thread}];
      previous->push_back({header->second_s(), header->frame, header->invalid,
                           header->lower_sideband, at + shape.header_bytes()});
      at += shape.frame_bytes;
      continue;
    }
    const std::uint64_t next =
        find_header(file, shape, previous != nullptr ? previous->back().offset : at, context);
    // A header within the frame before shows that one to be short.
    if (next < at) previous->pop_back();
    previous = nullptr;
    at = next;
  }
  std::erase_if(threads, [](const auto& thread) { return thread.second.empty(); });
  drop_stray_threads(threads);
  return threads;
}

}  // namespace uvsplat
