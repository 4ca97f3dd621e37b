#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cli/console.hpp"
#include "jobs/options/flag.hpp"
#include "jobs/options/values.hpp"

namespace uvsplat::cli {

struct Command {
  std::string name;
  std::string summary;
  std::string arguments;  ///< As help shows them, such as "INPUT"; empty when there are none.
  std::string arguments_help;
  std::vector<FlagGroup> groups;
  std::string examples;
  std::function<void(const Invocation&, Console&)> run;
  bool parses_itself = false;  ///< Then every word after its name is an argument.
  std::string
      last_option;  ///< It and the words after it, which are another command's, are arguments.
};

Command image_command();
Command predict_command();
Command restore_command();
Command draw_command();
Command calibrate_command();
Command fit_command();
Command view_command();
Command compare_command();
Command search_command();
Command info_command();
Command simulate_command();
Command devices_command();
Command wsclean_command();
Command correlate_command();
Command mri_command();

inline std::vector<Command> all_commands() {
  return {image_command(),   predict_command(), calibrate_command(), fit_command(),
          view_command(),    compare_command(), info_command(),      simulate_command(),
          devices_command(), wsclean_command(), mri_command(),       correlate_command(),
          search_command(),  restore_command(), draw_command()};
}

}  // namespace uvsplat::cli
