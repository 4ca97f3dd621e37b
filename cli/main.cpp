#include <csignal>
#include <filesystem>
#include <new>
#include <thread>

#include "cli/parser.hpp"
#include "engine/core/error.hpp"

namespace uvsplat::cli {
namespace {

enum ExitCode {
  done = 0,
  failed = 1,
  usage = 2,
  bad_input = 3,
  no_resource = 4,
  interrupted = 130
};

/// The first Ctrl-C or SIGTERM asks the run to stop, so that it removes its temporary files. A
/// second ends it at once. Call this before any thread starts.
std::stop_token stop_on_signals() {
  // A closed pipe or a file-size limit should fail a write, not kill the run in the middle of one.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  const std::stop_source source;
  std::thread([signals, source] {
    int signal = 0;
    while (sigwait(&signals, &signal) == 0) {
      if (!source.request_stop()) std::_Exit(interrupted);
    }
  }).detach();
  return source.get_token();
}

ExitCode run(const std::vector<std::string>& arguments, Console& console) {
  const auto fail = [&](ExitCode code, std::string_view message) {
    console.error(message);
    return code;
  };
  try {
    const std::vector<Command> commands = all_commands();
    if (const auto parsed = parse(commands, arguments))
      parsed->command->run(parsed->invocation, console);
    return done;
  } catch (const UsageError& error) {
    return fail(usage, error.what());
  } catch (const InputError& error) {
    return fail(bad_input, error.what());
  } catch (const ResourceError& error) {
    return fail(no_resource, error.what());
  } catch (const std::bad_alloc&) {
    return fail(no_resource, "out of memory; use a smaller --size, or select less data");
  } catch (const Interrupted& error) {
    return fail(interrupted, error.what());
  } catch (const std::exception& error) {
    return fail(failed, error.what());
  }
}

}  // namespace
}  // namespace uvsplat::cli

int main(int count, char** words) {
  uvsplat::cli::Console console(uvsplat::cli::stop_on_signals());
  std::vector<std::string> arguments(words + 1, words + count);
  // Through a link of this name, a pipeline needs no change at all.
  if (std::filesystem::path(words[0]).filename() == "wsclean")
    arguments.insert(arguments.begin(), "wsclean");
  return uvsplat::cli::run(arguments, console);
}
