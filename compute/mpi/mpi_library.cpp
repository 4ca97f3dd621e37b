#include "compute/mpi/mpi_library.hpp"

#include <algorithm>
#include <cstdlib>
#include <vector>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/system.hpp"

namespace uvsplat {
namespace {

SharedLibrary load_mpi() {
  if (const char* file = std::getenv("UVSPLAT_MPI_LIBRARY"); file != nullptr && *file != '\0') {
    if (const auto library = SharedLibrary::try_load(file, true)) return *library;
    return {file, "UVSPLAT_MPI_LIBRARY cannot be loaded", "name your MPI's libmpi file"};
  }
  std::vector files{library_file("mpi", 40), library_file("mpich", 12), library_file("mpi", 12)};
  if (std::getenv("PMI_SIZE") != nullptr) std::ranges::reverse(files);  // MPICH's launcher sets it.
  for (const std::string& file : files) {
    if (const auto library = SharedLibrary::try_load(file, true)) return *library;
  }
  throw ResourceError(
      "--mpi needs Open MPI or MPICH, and neither library was found; load your cluster's MPI "
      "module, or set UVSPLAT_MPI_LIBRARY to its libmpi file");
}

}  // namespace

const SharedLibrary& mpi_library() {
  static const SharedLibrary library = load_mpi();
  return library;
}

int launched_ranks() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const char* text = std::getenv(name))
      return static_cast<int>(std::strtol(text, nullptr, 10));
  }
  return 0;
}

bool is_open_mpi() {
  return mpi_library().find("ompi_mpi_comm_world") != nullptr;
}

MpiConstants<void*> open_mpi_constants() {
  const auto object = [](std::string_view name) {
    return mpi_library().symbol(fmt::format("ompi_mpi_{}", name).c_str());
  };
  return {.world = object("comm_world"),
          .no_info = object("info_null"),
          .sum = object("op_sum"),
          .byte = object("byte"),
          .int32 = object("int"),
          .float32 = object("float"),
          .float64 = object("double"),
          .in_place = 1,
          .ignore_status = 0,
          .split_by_host = 0};
}

MpiConstants<int> mpich_constants() {
  return {.world = 0x44000000,
          .no_info = 0x1c000000,
          .sum = 0x58000003,
          .byte = 0x4c00010d,
          .int32 = 0x4c000405,
          .float32 = 0x4c00040a,
          .float64 = 0x4c00080b,
          .in_place = -1,
          .ignore_status = 1,
          .split_by_host = 1};
}

}  // namespace uvsplat
