#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "jobs/options/imaging_flags.hpp"
#include "jobs/options/values.hpp"

namespace uvsplat {
namespace {

bool names_file(std::string_view text) {
  std::error_code ignored;
  return std::filesystem::exists(text, ignored);
}

/// Files with commas between them, and then perhaps a word of soltabs.
Access solutions_access(FacetOptions& facets) {
  const auto parse = [&facets](const std::string& text) {
    const bool only_files = names_file(text.substr(text.rfind(',') + 1)) || names_file(text);
    const std::string files = only_files ? text : text.substr(0, text.rfind(' '));
    facets.soltabs = split_words(text.substr(files.size()), " ,");
    const std::vector<std::string> names =
        names_file(files) ? std::vector{files} : split_words(files, ",");
    facets.solutions.assign(names.begin(), names.end());
  };
  return {parse, [&facets]() -> std::optional<std::string> {
            if (facets.solutions.empty()) return {};
            const std::vector<std::string> files(facets.solutions.begin(), facets.solutions.end());
            return fmt::format("{}{}{}", fmt::join(files, ","), facets.soltabs.empty() ? "" : " ",
                               fmt::join(facets.soltabs, ","));
          }};
}

bool takes_soltabs(const std::vector<std::string>& so_far, std::string_view next) {
  return so_far.size() == 1 && next.find_first_of("-./") == next.npos && !names_file(next);
}

/// Such as {north,Patch 10}.
std::vector<std::string> to_facet_names(std::string_view text) {
  std::vector<std::string> names = split_words(text, "{},");
  for (std::string& name : names) name = std::string(trimmed(name));
  return names;
}

}  // namespace

FlagGroup facet_flags(FacetOptions& facets) {
  return {"Facets",
          {{"facet-regions", "FILE", "DS9 polygons, each with its own gains and beam",
            store(facets.regions)},
           {"apply-facet-solutions", "H5 [SOLTABS]",
            "An H5parm with a direction for each facet, or a comma list with one\nfor each input; "
            "then such as amplitude000,phase000 (default: all)",
            solutions_access(facets), takes_soltabs},
           {"apply-facet-beam", "", "Apply each station's beam towards each facet",
            turn_on(facets.beam)},
           {"no-solution-directions-check", "",
            "Take each facet's nearest direction, however many there are",
            choose(facets.counts_directions, false)},
           {"select-facets", "NAMES", "Only the facets with these labels, with commas between them",
            store(facets.selected, to_facet_names,
                  [](const std::vector<std::string>& names) {
                    return fmt::format("{}", fmt::join(names, ","));
                  })},
           {"feather-size", "PIXELS",
            "Blend the images of facets so far to each side of an edge (default: 0)",
            store(facets.feather_pixels, to_integer, number_text)},
           {"scalar-beam", "", "Give each station one beam for both hands",
            turn_on(facets.scalar_beam)},
           {"scalar-visibilities", "", "No Stokes parameter leaks into another",
            choose(facets.leakage, FacetLeakage::none)},
           {"diagonal-visibilities", "", "Only those of the parallel hands do",
            choose(facets.leakage, FacetLeakage::parallel_hands)},
           {"apply-time-frequency-smearing", "",
            "Dim each facet by the averaging within channels and integrations",
            turn_on(facets.smearing)}}};
}

}  // namespace uvsplat
