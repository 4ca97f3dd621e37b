#pragma once

#include "engine/minor/primitives.hpp"

namespace uvsplat::cpu {

minor::ListResult clean_list(const minor::ListProblem& problem, const RunContext& context);

}  // namespace uvsplat::cpu
