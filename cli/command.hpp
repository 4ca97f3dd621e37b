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
};

Command image_command();
Command predict_command();
Command view_command();
Command compare_command();
Command search_command();
Command info_command();
Command simulate_command();
Command devices_command();
Command wsclean_command();
Command correlate_command();
Command mri_command();

}  // namespace uvsplat::cli
