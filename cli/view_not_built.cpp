#include <memory>

#include "cli/command.hpp"
#include "engine/core/error.hpp"
#include "jobs/options/imaging_flags.hpp"
#include "viewer/search/search_viewer.hpp"

void uvsplat::viewer::view_search(const SearchViewOptions& /*options*/,
                                  const SearchRunner& /*search*/, const RunContext& /*context*/) {
  throw UsageError("this build has no viewer; build with -DUVSPLAT_VIEWER=ON, or leave out --view");
}

namespace uvsplat::cli {

Command view_command() {
  const auto flags = std::make_shared<ImagingFlags>();
  return {.name = "view",
          .summary = "Not in this build",
          .arguments = "INPUT",
          .groups = flags->groups(),
          .run = [flags](const Invocation& /*invocation*/, Console& /*console*/) {
            throw UsageError(
                "this build has no viewer; build with -DUVSPLAT_VIEWER=ON, or use 'uvsplat image'");
          }};
}

}  // namespace uvsplat::cli
