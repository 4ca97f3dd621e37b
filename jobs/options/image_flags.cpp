#include "jobs/options/image_flags.hpp"

#include <algorithm>

#include "engine/formats/datasets/field_choice.hpp"
#include "jobs/options/line_flags.hpp"
#include "jobs/options/set_flags.hpp"

namespace uvsplat {

std::vector<FlagGroup> ImageFlags::groups() {
  std::vector<FlagGroup> groups = imaging_.groups();
  ImagingOptions& set = imaging_.settable();
  const auto add = [&](std::string_view title, Flag flag) {
    std::ranges::find(groups, title, &FlagGroup::title)->flags.push_back(std::move(flag));
  };
  add("Cleaning", {"continue", "", "Start from the model images of an earlier run of this name",
                   turn_on(set.continues)});
  add("Cleaning",
      {"start-model", "PREFIX", "Start from those of another name, and leave them as they are",
       store(set.start_model)});
  add("Cleaning",
      {"reuse-psf", "PREFIX", "Take the PSF of an earlier run of this name", store(set.reuse_psf)});
  add("Cleaning", {"reuse-dirty", "PREFIX", "Take its dirty image", store(set.reuse_dirty)});
  add("Image", {"keep-tangent-plane", "", "Let --shift move the image, and not its projection",
                turn_on(set.data.keeps_tangent_plane)});
  add("Selection", {"join-fields", "", "Take several fields as one pointing, and not as a mosaic",
                    turn_on(set.data.selection.joins_fields)});
  add("Gridding",
      {"compress", "", "First merge a baseline's samples that fall together, within the epsilon",
       turn_on(set.compress)});
  groups.push_back(
      {"Memory and machines",
       {{"memory", "SIZE",
         "The limit for this process, such as 4GB; samples that do not fit\nstream from a scratch "
         "file (default: 80 % of what there is)",
         store(set.memory_bytes, to_memory, memory_text)},
        {"device-memory", "SIZE", "The limit on a GPU (default: all that its driver offers)",
         store(set.device_memory_bytes, to_memory, memory_text)},
        {"temp-dir", "FOLDER", "For the scratch file (default: TMPDIR, or beside the outputs)",
         store(set.temp_dir)}}});
  std::ranges::find(groups, "Selection", &FlagGroup::title)->flags.front().help +=
      "; for a mosaic all, or such as 0,2,5~9";
  groups.push_back(line_flags(set.data.lines, set));
  groups.push_back(wide_field_flags(set));
  groups.push_back(facet_flags(set.facets));
  groups.push_back(calibration_flags(set.calibration));
  groups.push_back(
      {"Output",
       {{"name", "PREFIX", "Write PREFIX-image.fits and so on (default: the input's name)",
         store(set.name)},
        {"cube", "", "Write channels and products as one file, with a table of beams",
         turn_on(set.cube)},
        {"make-psf", "", "Write the PSF with --niter 0 too", turn_on(set.make_psf)},
        {"no-dirty", "", "Write no dirty image", turn_on(set.no_dirty)},
        {"save-source-list", "", "Write the components as a sky model for DP3",
         turn_on(set.save_source_list)},
        {"update-model-required", "", "Write the model's visibilities to the model column",
         turn_on(set.update_model)},
        {"report", "FILE", "Write the choices, results and times as JSON", store(report)},
        {"verify", "", "Check sample pixels against the direct Fourier sum", turn_on(set.verify)},
        {"dry-run", "", "Print the plan, and make no image", turn_on(set.dry_run)},
        {"quiet", "", "Show no notices and no progress", turn_on(quiet)},
        config_flag()}});
  return groups;
}

ImagingOptions ImageFlags::options(const Invocation& invocation) const {
  ImagingOptions options = imaging_.options(invocation);
  Selection& selection = options.data.selection;
  selection.mosaic = !selection.joins_fields && names_several_fields(selection.field);
  return options;
}

}  // namespace uvsplat
