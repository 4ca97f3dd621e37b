#pragma once

#include <memory>
#include <span>

#include "compute/nufft/plan.hpp"
#include "compute/nufft/transform.hpp"

namespace uvsplat::nufft {

/// Results are rounded to floats, whatever computes them.
inline constexpr double min_cpu_epsilon = 1e-7;

struct CpuPlan : Plan {
  bool in_doubles = false;  ///< Where floats cannot reach the epsilon.

  double bytes() const;
};

CpuPlan plan_for_cpu(const Request& request);

/// No result depends on the number of threads.
std::unique_ptr<Transform> make_cpu_transform(const CpuPlan& plan, std::span<const double> points);

}  // namespace uvsplat::nufft
