#include <cstdlib>
#include <memory>
#include <thread>

#include <fmt/core.h>

#include "cli/image.hpp"
#include "compute/mpi/mpi_team.hpp"

namespace uvsplat::cli {
namespace {

void run_on_ranks(const ImageFlags& request, const Invocation& invocation, Console& console) {
  using namespace std::chrono_literals;
  constexpr int interrupted = 130;
  const std::unique_ptr<Team> team = start_mpi(console.context());
  if (!team->leads()) console.speak_only_of_trouble(fmt::format("rank {}: ", team->rank()));
  try {
    run_image(request, request.options(invocation), console, *team);
  } catch (...) {
    // The first rank to leave ends the job, and the others may still be saving their models.
    const bool signalled = console.context().stopping();
    if (signalled) team->wait_for_all_to_stop(3s);
    // Most failures strike every rank. The leader's message is then enough, and it may have a model
    // to save before the job ends, which the others learn by a signal.
    if (team->leads()) throw;
    std::this_thread::sleep_for(signalled ? 1s : 3s);
    if (console.context().stopping()) std::_Exit(interrupted);
    throw;
  }
}

}  // namespace

Command image_command() {
  const auto request = std::make_shared<ImageFlags>();
  const auto uses_mpi = std::make_shared<bool>();
  std::vector<FlagGroup> groups = request->groups();
  std::ranges::find(groups, "Memory and machines", &FlagGroup::title)
      ->flags.push_back(
          {"mpi", "", "Share the job among the ranks of mpirun or srun", turn_on(*uses_mpi)});
  return {.name = "image",
          .summary = "Make a cleaned image, as FITS and PNG",
          .arguments = "INPUT",
          .arguments_help = "Measurement Sets, or UVFITS, FITS-IDI or UVH5 files",
          .groups = groups,
          .examples =
              "Examples:\n"
              "  uvsplat image m87.uvfits\n"
              "  uvsplat image disc.ms --size 256 --scale 0.04asec --weight natural --niter 0",
          .run = [request, uses_mpi](const Invocation& invocation, Console& console) {
            if (*uses_mpi) return run_on_ranks(*request, invocation, console);
            run_image(*request, request->options(invocation), console);
          }};
}

}  // namespace uvsplat::cli
