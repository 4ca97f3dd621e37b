#pragma once

#include <map>

#include "engine/core/run_context.hpp"
#include "engine/formats/input_file.hpp"
#include "engine/formats/voltages/vdif_header.hpp"

namespace uvsplat {

struct FoundFrame {
  std::int64_t second_s;
  std::uint32_t frame;
  bool invalid;
  bool lower_sideband;
  std::uint64_t offset;  ///< Of its samples.
};

/// The frames of each station and thread, in the order of those numbers.
using VdifThreads = std::map<std::pair<int, int>, std::vector<FoundFrame>>;

/// The header that gives the file its shape, and its offset. An invalid frame's header may hold
/// anything, so this is the first valid one that its successor bears out.
std::pair<VdifHeader, std::uint64_t> first_vdif_header(const InputFile& file);

/// Those of this shape. After a damaged or short frame it looks for the next header.
VdifThreads find_vdif_frames(const InputFile& file, const VdifShape& shape,
                             const RunContext& context);

}  // namespace uvsplat
