#pragma once

#include "engine/clean/minor/primitives.hpp"

namespace uvsplat::cpu {

minor::ListResult clean_list(const minor::ListProblem& problem, const RunContext& context);

}  // namespace uvsplat::cpu
