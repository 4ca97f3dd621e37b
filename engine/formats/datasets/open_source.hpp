#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "engine/core/run_context.hpp"
#include "engine/samples/visibility_source.hpp"

namespace uvsplat {

/// One of several equal runs of each field's rows.
struct RowShare {
  int index = 0;
  int count = 1;
};

/// Opens Measurement Sets and UVFITS files as one source, rephased to the first one's phase centre
/// or, for a mosaic, to the mean of all.
///
/// Throws UsageError when the selection is malformed, or is missing the field that the data need
/// (the cure is in the command), and InputError when a file cannot be used or does not hold what is
/// selected. Data that are wholly flagged open, and show in counts(). Chunks are never empty, but
/// all their weights may be zero. `context` is used during this call only.
std::unique_ptr<VisibilitySource> open_source(const std::vector<std::filesystem::path>& inputs,
                                              const Selection& selection, const RunContext& context,
                                              RowShare share = {});

}  // namespace uvsplat
