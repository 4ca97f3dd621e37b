#include "cli/image.hpp"

#include "cli/image_summary.hpp"
#include "jobs/report/json_report.hpp"

namespace uvsplat::cli {

void run_image(const ImageFlags& flags, const ImagingOptions& options, Console& console, Team& team,
               const SourceOpener& opener) {
  if (flags.quiet) console.set_quiet(true);
  const ImagingReport report =
      run_reported(options, flags.report, console.context(), console, {}, team, opener);
  if (!team.leads()) return;
  console.result(options.dry_run ? plan_summary(options, report)
                                 : closing_summary(report, console));
}

}  // namespace uvsplat::cli
