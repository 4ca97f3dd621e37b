#pragma once

#include <cstdint>

#include "engine/core/shared_library.hpp"

// A cluster's MPI has one of two binary interfaces, so no one mpi.h serves.

namespace uvsplat {

/// What mpi.h defines, for handles of this type.
template <class Handle>
struct MpiConstants {
  Handle world, no_info, sum, byte, int32, float32, float64;
  std::intptr_t in_place, ignore_status;  ///< Passed where a pointer is expected.
  int split_by_host;
};

/// The library that suits the launcher, or that UVSPLAT_MPI_LIBRARY names. Throws ResourceError.
const SharedLibrary& mpi_library();
/// How many processes the launcher says that it started; 0 if it does not say.
int launched_ranks();

bool is_open_mpi();
MpiConstants<void*> open_mpi_constants();
/// Intel MPI, MVAPICH and Cray's have these too.
MpiConstants<int> mpich_constants();

/// The arguments must have the very types of the function's parameters.
template <class... Arguments>
void call_mpi(const char* name, Arguments... arguments) {
  LazyFunction<int(Arguments...)>{mpi_library, name}(arguments...);
}

}  // namespace uvsplat
