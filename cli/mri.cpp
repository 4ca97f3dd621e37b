#include "cli/mri.hpp"

#include <memory>

#include <fmt/format.h>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "jobs/mri/image_file.hpp"
#include "jobs/options/imaging_flags.hpp"
#include "jobs/options/set_flags.hpp"

namespace uvsplat::cli {
namespace {

struct MriRequest {
  mri::MriOptions options;
  std::string output;
  bool quiet = false;
};

/// In the order of an enumeration.
using Names = std::array<std::string_view, 3>;
constexpr Names unit_names{"field-cycles", "pixel-cycles", "pixel-radians"};
constexpr Names method_names{"cg", "gridding", "burs"};
constexpr Names density_names{"pipe", "voronoi", "none"};

template <class Choice>
auto one_of(const Names& names) {
  return [names](std::string_view text) {
    const auto* found = std::ranges::find(names, lower_case(text));
    if (found != names.end()) return static_cast<Choice>(found - names.begin());
    throw UsageError(
        fmt::format("'{}' is not {}, {} or {}", printable(text), names[0], names[1], names[2]));
  };
}

auto number_within(double min, double max) {
  return [=](std::string_view text) {
    const double number = to_number(text);
    if (number < min || number > max)
      throw UsageError(fmt::format("it must be from {:g} to {:g}", min, max));
    return number;
  };
}

std::vector<int> to_size(std::string_view text) {
  std::vector<int> size;
  for (const std::string& word : to_words(text, 1, 3)) {
    if (size.emplace_back(to_count(word)) > max_image_side)
      throw UsageError(fmt::format("a side can be at most {} pixels", max_image_side));
  }
  return size;
}

FlagGroup transform_flags(NufftOptions& options) {
  return {"Gridding",
          {{"gridder", "NAME", "auto, raster, binned, gather, atomic or cpu (default: auto)",
            store(options.gridder, lower_case)},
           device_flag(options.device),
           {"epsilon", "E", "The maximum relative error of each transform (default: 1e-4)",
            store(options.epsilon, to_number)},
           {"kernel", "NAME", list_choices(kernel_names()), store(options.kernel, lower_case)},
           {"padding", "FACTOR",
            fmt::format("The grid's size over the image's, 1 to {:g}", max_padding),
            store(options.padding, number_within(1, max_padding))},
           threads_flag(options.threads)}};
}

std::string describe_method(const mri::MriOptions& options) {
  const std::string_view name = method_names.at(static_cast<int>(options.method));
  if (options.method == mri::Method::burs) return std::string(name);
  return fmt::format("{}, with density {}", name,
                     density_names.at(static_cast<int>(options.density)));
}

void run(const MriRequest& request, const Invocation& invocation, Console& console) {
  mri::MriOptions options = request.options;
  if (invocation.arguments.size() != 1)
    throw UsageError("name one file of k-space, such as kspace.cfl or kspace.npy");
  options.files.data = invocation.arguments.front();
  if (options.files.trajectory.empty())
    throw UsageError("the samples' places are needed; add --trajectory FILE");
  if (request.output.empty())
    throw UsageError("the image needs a name; add --output FILE, ending in .cfl, .npy or .png");
  mri::check_image_file(request.output, options.files);
  console.set_quiet(request.quiet);

  const mri::KSpace kspace = mri::read_kspace(options.files, console.context());
  const mri::Reconstruction made = mri::reconstruct(kspace, options, console.context());
  console.context().check_stop();
  mri::write_image_file(request.output, made);
  console.result(summary_line("Samples", "{}, from {}", kspace.trajectory.samples(),
                              counted(kspace.coils(), "coil")) +
                 summary_line("Image", "{} pixels", fmt::join(kspace.trajectory.shape, " x ")) +
                 summary_line("Method", describe_method(options)) +
                 summary_line("Gridder", made.plan) + summary_line("Wrote", request.output) +
                 summary_line("Time", format_duration(console.elapsed_seconds())));
}

}  // namespace

FlagGroup mri_flags(std::string title, mri::MriOptions& options) {
  const mri::MriOptions defaults;
  return {
      std::move(title),
      {{"trajectory", "FILE", "BART's 3 x samples x spokes, or NumPy's (..., axes)",
        store(options.files.trajectory)},
       {"unit", "NAME",
        "field-cycles: the trajectory is in cycles across the field of view (default)\n"
        "pixel-cycles, pixel-radians: in cycles or radians a pixel; these need --size",
        store(options.files.unit, one_of<mri::TrajectoryUnit>(unit_names))},
       {"method", "NAME",
        "cg: weighted least squares, by conjugate gradients (default)\n"
        "gridding: one transform of the weighted samples\n"
        "burs: block uniform resampling",
        store(options.method, one_of<mri::Method>(method_names))},
       {"density", "NAME",
        "pipe: weights by Pipe and Menon's iteration (default)\n"
        "voronoi: the areas or volumes of the samples' cells\n"
        "none: equal weights",
        store(options.density, one_of<mri::Density>(density_names))},
       {"iterations", "N",
        fmt::format("For cg: the maximum number of steps (default: {})",
                    defaults.stopping.iterations),
        store(options.stopping.iterations, to_count)},
       {"least-gain", "SHARE",
        fmt::format("For cg: stop once a step takes less off the misfit (default: {:g})",
                    defaults.stopping.min_gain),
        store(options.stopping.min_gain, number_within(0, 1))},
       {"density-iterations", "N",
        fmt::format("For pipe (default: {})", defaults.density_iterations),
        store(options.density_iterations, to_count)},
       {"sample-radius", "CYCLES",
        fmt::format("For burs: a block's samples (default: {:g})", defaults.burs.sample_radius),
        store(options.burs.sample_radius, number_within(0.5, 4))},
       {"grid-radius", "CYCLES",
        fmt::format("For burs: a block's grid points (default: {:g})", defaults.burs.grid_radius),
        store(options.burs.grid_radius, number_within(1, 8))},
       {"svd-cutoff", "SHARE",
        fmt::format(
            "For burs: the minimum singular value, as a share of the largest (default: {:g})",
            defaults.burs.cutoff),
        store(options.burs.cutoff, number_within(1e-6, 1))},
       {"keep-coils", "", "An image for each coil, not their root sum of squares",
        turn_on(options.keep_coils)}}};
}

Command mri_command() {
  const auto request = std::make_shared<MriRequest>();
  const FlagGroup output{
      "Output",
      {{"output", "FILE", "NAME.cfl, NAME.npy or NAME.png", store(request->output)},
       {"size", "X [Y [Z]]", "Pixels (default: from the trajectory)",
        store(request->options.files.size, to_size), numbers_up_to(3)},
       {"quiet", "", "Show no notices and no progress", turn_on(request->quiet)},
       config_flag("method = burs")}};
  return {.name = "mri",
          .summary = "Reconstruct an MRI image from radial, spiral or any other k-space",
          .arguments = "KSPACE",
          .arguments_help = "BART's 1 x samples x spokes x coils, or NumPy's (coils, ...)",
          .groups = {mri_flags("Reconstruction", request->options), output,
                     transform_flags(request->options.nufft)},
          .examples =
              "Examples:\n"
              "  uvsplat mri kspace.cfl --trajectory radial.cfl --output image.png\n"
              "  uvsplat mri data.npy --trajectory spiral.npy --unit pixel-radians --size 256 "
              "--output image.npy",
          .run = [request](const Invocation& invocation, Console& console) {
            run(*request, invocation, console);
          }};
}

}  // namespace uvsplat::cli
