#include "compute/methods/method_choice.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include <fmt/core.h>

#include "compute/methods/beams_on_device.hpp"
#include "engine/core/error.hpp"

namespace uvsplat {
namespace {

template <MethodPlan (*plan)(const OperatorRequest&)>
MethodPlan with_beams_in_image(const OperatorRequest& request) {
  return request.beams.empty() ? plan(request) : plan_beams_in_image(request, plan);
}

struct Method {
  WMethod w;
  BeamMethod beam;  ///< How it applies beams, if there are any.
  MethodPlan (*plan)(const OperatorRequest&);
  bool only_with_beams = false;
};

/// Of two that cost the same, the earlier is taken.
constexpr auto methods = std::to_array<Method>({
    {WMethod::stacking, BeamMethod::image, plan_beams_on_device, true},
    {WMethod::stacking, BeamMethod::image, with_beams_in_image<plan_stacking>},
    {WMethod::none, BeamMethod::image, with_beams_in_image<plan_without_w>},
    {WMethod::snapshots, BeamMethod::image, with_beams_in_image<plan_snapshots>},
    {WMethod::stacking, BeamMethod::projection, plan_stacked_a_projection, true},
    {WMethod::projection, BeamMethod::projection, plan_projection},
    {WMethod::idg, BeamMethod::projection, plan_idg},
});

/// Stacking's cost is the best known, so another must promise this much more speed.
constexpr double min_gain = 1.1;

/// Nothing is quicker than a stack of very few planes, or than one in towers.
bool is_unbeatable(const MethodPlan& plan) {
  constexpr int few_planes = 3;
  return plan.stack == Stack::towers || plan.grid.planes.count() <= few_planes;
}

bool can_apply_effects(const Method& method, const OperatorRequest& request, BeamMethod beam) {
  if (request.screens && method.w != WMethod::idg) return false;
  if (request.beams.empty()) return !method.only_with_beams;
  return beam == BeamMethod::automatic || beam == method.beam;
}

bool suits_automatic_choice(const Method& method, const OperatorRequest& request,
                            const Workload& workload) {
  if (request.screens) return true;
  if (request.kernel != KernelRequest() || !request.gridder->has_kernel)
    return method.w == WMethod::stacking;
  if (method.w == WMethod::idg)
    return !workload.gridder_was_named || !request.gridder->uses_vulkan();
  return method.w != WMethod::none;
}

/// Plans each method in turn, and keeps the cheapest and the first refusal.
class Candidates {
 public:
  Candidates(const OperatorRequest& request, const Workload& workload)
      : request_(request),
        passes_(workload.passes * static_cast<double>(request.samples.size())),
        max_fixed_bytes_(workload.max_fixed_bytes) {}

  void add(const Method& method) {
    if (best_ && request_.beams.empty() && best_->w == WMethod::stacking && is_unbeatable(*best_) &&
        best_->fixed_bytes() <= max_fixed_bytes_)
      return;
    try {
      ChosenMethod plan{method.plan(request_), method.w,
                        request_.beams.empty() ? BeamMethod::automatic : method.beam};
      if (!best_ || min_gain * price(plan) < price(*best_)) best_ = std::move(plan);
    } catch (const UsageError& error) {
      if (refusal_.empty()) refusal_ = error.what();
    } catch (const ResourceError& error) {
      if (refusal_.empty()) std::tie(refusal_, lacks_resources_) = std::pair(error.what(), true);
    }
  }

  const std::optional<ChosenMethod>& best() const { return best_; }
  bool empty() const { return !best_ && refusal_.empty(); }

  [[noreturn]] void refuse(std::string_view cure = {}) const {
    const std::string message = fmt::format("{}{}", refusal_, cure);
    if (lacks_resources_) throw ResourceError(message);
    throw UsageError(message);
  }

 private:
  /// One that does not fit the memory comes after all that do.
  double price(const MethodPlan& plan) const {
    if (plan.fixed_bytes() > max_fixed_bytes_) return 1e60 * plan.fixed_bytes();
    const double time = plan.setup_cost + passes_ * plan.cost;
    return plan.bytes > request_.backend->memory_bytes() ? 1e30 * plan.bytes : time;
  }

  const OperatorRequest& request_;
  double passes_;
  double max_fixed_bytes_;
  std::optional<ChosenMethod> best_;
  std::string refusal_;
  bool lacks_resources_ = false;
};

Candidates plan_candidates(const OperatorRequest& request, const MethodOptions& options,
                           const Workload& workload) {
  Candidates candidates(request, workload);
  for (const Method& method : methods) {
    // One prediction and one image, as of a part that streams, gain too little for the memory.
    if (method.plan == plan_beams_on_device &&
        (workload.passes <= 2 || !can_keep_beams_on_device(request)))
      continue;
    const bool wanted = options.w == WMethod::automatic
                            ? suits_automatic_choice(method, request, workload)
                            : options.w == method.w;
    if (wanted && can_apply_effects(method, request, options.beam)) candidates.add(method);
  }
  return candidates;
}

}  // namespace

double kernel_budget(const MethodOptions& options, const Backend& backend, double spare_bytes) {
  if (options.kernel_memory_bytes > 0) return options.kernel_memory_bytes;
  const double share = std::min(backend.memory_bytes() / 4, 2e9);
  return spare_bytes > 0 ? std::min(share, spare_bytes / 4) : share;
}

ChosenMethod choose_method(OperatorRequest request, const MethodOptions& options) {
  request.kernel_memory_bytes = kernel_budget(options, *request.backend);
  const Candidates named = plan_candidates(request, options, {});
  if (!named.best()) named.refuse();
  return *named.best();
}

ChosenMethod choose_method(OperatorRequest request, const MethodOptions& options,
                           const Workload& workload) {
  if (request.facets) return {plan_facets(request)};
  request.kernel_memory_bytes = kernel_budget(options, *request.backend);
  request.max_fixed_bytes = workload.max_fixed_bytes;
  if (workload.planned) {
    const Candidates planned = plan_candidates(request, *workload.planned, workload);
    if (const auto& best = planned.best()) return *best;
  }
  const Candidates wanted = plan_candidates(request, options, workload);
  if (const auto& best = wanted.best()) return *best;
  if (wanted.empty()) {
    throw UsageError(request.screens
                         ? "--aterms needs --w-method idg, with any beam in its subgrids; leave "
                           "out --w-method and --beam-method"
                         : fmt::format("--w-method {} cannot apply a beam by --beam-method {}; "
                                       "leave one of them out",
                                       name_of(options.w), name_of(options.beam)));
  }
  if (options.w == WMethod::automatic && options.beam == BeamMethod::automatic) wanted.refuse();
  request.kernel = {};
  const Candidates open = plan_candidates(request, {}, workload);
  const std::optional<ChosenMethod>& other = open.best();
  if (!other || (other->w == options.w && other->beam == BeamMethod::automatic)) wanted.refuse();
  wanted.refuse(fmt::format("; --w-method {}{} would do", name_of(other->w),
                            other->beam == BeamMethod::automatic
                                ? ""
                                : fmt::format(" --beam-method {}", name_of(other->beam))));
}

}  // namespace uvsplat
