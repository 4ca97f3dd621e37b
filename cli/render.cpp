#include "jobs/render/render.hpp"

#include <memory>

#include "cli/command.hpp"
#include "engine/core/error.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "jobs/options/imaging_flags.hpp"

namespace uvsplat::cli {
namespace {

template <class Request>
struct RenderFlags {
  ImagingFlags shared;
  Request request;
  bool quiet = false;

  FlagGroup run_group() {
    return {"Running",
            {threads_flag(shared.settable().threads),
             {"quiet", "", "Show no notices", turn_on(quiet)}}};
  }

  /// Checks the shared flags.
  ImagingOptions options(const Invocation& invocation) const {
    ImagingOptions imaging = shared.options(invocation);
    validate(imaging);
    return imaging;
  }
};

void restore_model(const RenderFlags<RestoreRequest>& flags, const Invocation& invocation,
                   Console& console) {
  require(invocation.arguments.size() == 1, "name one residual image to restore onto");
  const ImagingOptions shared = flags.options(invocation);
  RestoreRequest request = flags.request;
  request.residual = invocation.arguments.front();
  request.beam = shared.beam;
  request.command_line = invocation.command_line;
  console.set_quiet(flags.quiet);
  const ThreadLimit threads(shared.threads);
  run_restore(request, console.context());
  console.result(summary_line("Wrote", request.output.string()));
}

void draw_model(const RenderFlags<DrawRequest>& flags, const Invocation& invocation,
                Console& console) {
  const std::vector<std::string>& files = invocation.arguments;
  require(files.size() == 1 || files.size() == 2,
          "name one list of components, and after it at most one set of data");
  const ImagingOptions shared = flags.options(invocation);
  DrawRequest request = flags.request;
  request.model = files.front();
  if (files.size() == 2) request.data = files.back();
  request.geometry = shared.geometry();
  request.command_line = invocation.command_line;
  console.set_quiet(flags.quiet);
  const ThreadLimit threads(shared.threads);
  for (const std::filesystem::path& path : run_draw(request, console.context()))
    console.result(summary_line("Wrote", path.string()));
}

Access band_access(DrawRequest& request) {
  return [&request](const std::string& text) {
    const auto to_hertz = [](const std::string& word) {
      return parse_number(word) ? to_number(word) : parse_frequency_hz(word);
    };
    const std::vector<std::string> words = to_words(text, 2, 2);
    request.frequency_hz = to_hertz(words[0]);
    request.bandwidth_hz = to_hertz(words[1]);
  };
}

}  // namespace

Command restore_command() {
  const auto flags = std::make_shared<RenderFlags<RestoreRequest>>();
  FlagGroup group = flags->shared.pick("Restoring", {"beam-size", "beam-shape"});
  group.flags.back().help = "Such as 3mas 1mas 160deg (default: the residual's)";
  group.flags.insert(group.flags.begin(),
                     {{"model", "FILE", "A list of components, or a model image of the same pixels",
                       store(flags->request.model)},
                      {"output", "FILE", "The restored image", store(flags->request.output)}});
  return {.name = "restore",
          .summary = "Add a model, convolved with the beam, to a residual image",
          .arguments = "RESIDUAL",
          .arguments_help = "A FITS image of one plane",
          .groups = {group, flags->run_group()},
          .examples =
              "Example:\n  uvsplat restore a-residual.fits --model a-sources.txt --output a.fits",
          .run = [flags](const Invocation& invocation, Console& console) {
            restore_model(*flags, invocation, console);
          }};
}

Command draw_command() {
  const auto flags = std::make_shared<RenderFlags<DrawRequest>>();
  DrawRequest& request = flags->request;
  FlagGroup group = flags->shared.pick("Drawing", {"size", "scale"});
  group.flags.front().help = "Pixels";
  group.flags.back().help = "A pixel's size, such as 2asec";
  Flag centre = shift_flag("In J2000 (default: the data's phase centre)", request.centre);
  centre.name = "draw-centre";
  group.flags.insert(
      group.flags.end(),
      {centre,
       {"field", "N|NAME", "The data's field, where there are several", store(request.field)},
       {"draw-frequencies", "MIDDLE WIDTH", "The band, such as 150MHz 48MHz", band_access(request),
        words_up_to(2)},
       {"draw-spectral-terms", "N", "Images of a polynomial in frequency (default: 1)",
        store(request.terms, to_count)},
       {"sinc-window-size", "PIXELS", "How widely a point is spread (default: 127)",
        store(request.window, to_count)},
       {"name", "PREFIX", "Write PREFIX-term-0.fits and so on (default: the list's name)",
        store(request.name)}});
  return {.name = "draw",
          .summary = "Draw a list of components as model images",
          .arguments = "LIST",
          .arguments_help = "A source list, sky file or Difmap model; then data, for their centre",
          .groups = {group, flags->run_group()},
          .examples =
              "Example:\n  uvsplat draw sky.txt disc.ms --size 512 --scale 2asec "
              "--draw-frequencies 1.4GHz 0.2GHz",
          .run = [flags](const Invocation& invocation, Console& console) {
            draw_model(*flags, invocation, console);
          }};
}

}  // namespace uvsplat::cli
