#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "engine/core/run_context.hpp"
#include "engine/formats/datasets/part.hpp"
#include "engine/samples/stages.hpp"
#include "engine/samples/visibility_source.hpp"

namespace uvsplat {

/// One of several equal runs of each field's rows.
struct RowShare {
  int index = 0;
  int count = 1;
};

/// A source that can also give its samples before their products are formed.
class BlockSource : public VisibilitySource {
 public:
  /// In place of next_products(), until the next rewind: the selected channels and all correlations
  /// of some rows, after the stages, about their field's own phase centre. Autocorrelations and
  /// flagged rows are left out, and only they show in counts(). Nothing at the end.
  virtual std::optional<VisBlock> next_block() = 0;
  /// What it reads. A block's `pointing` is its place here.
  virtual const std::vector<Part>& parts() const = 0;
};

/// Opens data sets as one source, rephased to the first one's phase centre
/// or, for a mosaic, to the mean of all. Each pass puts every block through `stage`, once any model
/// is subtracted and the correlations are those that their labels name.
///
/// Throws UsageError when the selection is malformed, or is missing the field that the data need
/// (the cure is in the command), and InputError when a file cannot be used or does not hold what is
/// selected. Data that are wholly flagged open, and show in counts(). Chunks are never empty, but
/// all their weights may be zero. `context` is used during this call only.
std::unique_ptr<BlockSource> open_source(const std::vector<std::filesystem::path>& inputs,
                                         const Selection& selection, const RunContext& context,
                                         RowShare share = {}, BlockStage stage = {});

}  // namespace uvsplat
