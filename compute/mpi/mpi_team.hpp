#pragma once

#include <memory>

#include "engine/core/run_context.hpp"
#include "engine/core/team.hpp"

namespace uvsplat {

/// Starts MPI, once in a process. If an exception destroys the team, then the process's exit ends
/// every rank. Waiting for the others is a cancellation point of `context`.
std::unique_ptr<Team> start_mpi(const RunContext& context);

}  // namespace uvsplat
