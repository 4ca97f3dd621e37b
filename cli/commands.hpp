#pragma once

#include "cli/command.hpp"

namespace uvsplat::cli {

inline std::vector<Command> all_commands() {
  return {image_command(), predict_command(),   view_command(),    compare_command(),
          info_command(),  simulate_command(),  devices_command(), wsclean_command(),
          mri_command(),   correlate_command(), search_command()};
}

}  // namespace uvsplat::cli
