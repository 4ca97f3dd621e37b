#include "compute/mpi/mpi_team.hpp"
#include "engine/core/error.hpp"

namespace uvsplat {

std::unique_ptr<Team> start_mpi(const RunContext& /*context*/) {
  throw UsageError("this program was built without MPI; build it with -DUVSPLAT_MPI=ON");
}

}  // namespace uvsplat
