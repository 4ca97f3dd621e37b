#include "compute/methods/towers/tower_operator.hpp"

#include <atomic>
#include <map>

#include "compute/cpu/cpu_backend.hpp"
#include "compute/cpu/padded_scales.hpp"
#include "compute/cpu/polynomials.hpp"
#include "compute/methods/towers/tower_transform.hpp"
#include "engine/core/parallel.hpp"

namespace uvsplat::cpu {
namespace {

class TowerOperator final : public MeasurementOperator {
 public:
  TowerOperator(TowerPlan plan, const SampleSet& samples, const RunContext& context)
      : plan_(std::move(plan)),
        inputs_{plan_, samples},
        layout_(lay_out_towers(plan_, samples, context)),
        plane_(plan_.grid, layout_.towers) {
    const Polynomials kernel = fit_kernel(plan_.grid.kernel);
    inputs_.kernel_coefficients.assign(kernel.coefficients.begin(), kernel.coefficients.end());
    for (const SampleChunk& chunk : samples)
      inputs_.inverse_wavelengths.push_back(padded_scales(chunk));
    for (const Tower& tower : layout_.towers) {
      axes_u_.try_emplace(tower.length_u, tower.length_u, plan_.field_u);
      axes_v_.try_emplace(tower.length_v, tower.length_v, plan_.field_v);
      total_cost_ += tower.cost;
    }
    scale_weights();
  }

  Values forward(const ImageList<const Image>& models, const RunContext& context) override {
    {
      const StageTimer timer(context, "transform");
      plane_.from_image(on_host(models[0]), context);
    }
    const StageTimer timer(context, "degrid");
    HostArray<float>::renew(inputs_.prediction, inputs_.samples);
    cells_are_zero_ = false;
    in_waves(4 * towers_a_thread, "predicting", context, [&](Towers wave) {
      for_each_tower(wave, context, [&](std::size_t i, TowerWork& work) {
        degrid_tower(job(wave[i]), plane_, work);
      });
    });
    return Values::holding(inputs_.prediction);
  }

  void adjoint(const Values& values, const ImageList<Image>& images,
               const RunContext& context) override {
    grid(values, context);
    const StageTimer timer(context, "transform");
    HostImage& image = on_host(images[0]);
    image.remainders.clear();
    plane_.to_image(image, context);
  }

  void reload(const RunContext& context) override {
    const StageTimer timer(context, "prepare");
    scale_weights();
  }

  void rest() override {
    plane_.floats = BulkVector<float>();
    work_.clear();
    finished_.clear();
    inputs_.values = {};
    inputs_.prediction.reset();
  }

 private:
  using Towers = std::span<const Tower>;

  void scale_weights() {
    const double total = total_weight(inputs_.samples);
    inputs_.root_weight_scale = total > 0 ? static_cast<float>(1 / std::sqrt(total)) : 0;
  }

  TowerJob job(const Tower& tower) const {
    return {inputs_, tower, axes_u_.at(tower.length_u), axes_v_.at(tower.length_v)};
  }

  /// Every cell takes the towers in one order, however many a wave holds.
  void grid(const Values& values, const RunContext& context) {
    const StageTimer timer(context, "grid");
    inputs_.values = {values, inputs_.samples};
    plane_.clear();
    if (!std::exchange(cells_are_zero_, false)) {
      parallel_for(work_.size(),
                   [&](std::size_t i) { std::ranges::fill(work_[i].cells.floats, 0.0F); });
    }
    in_waves(towers_a_thread, "gridding", context, [&](Towers wave) {
      finished_.resize(std::max(finished_.size(), wave.size()));
      for_each_tower(wave, context, [&](std::size_t i, TowerWork& work) {
        grid_tower(job(wave[i]), work, finished_[i]);
      });
      parallel_for(plane_.strips.size(), [&](std::size_t strip) {
        for (std::size_t i = 0; i < wave.size(); ++i)
          add_strip(job(wave[i]), finished_[i], plane_.strips.begin + static_cast<int>(strip),
                    plane_);
      });
    });
    cells_are_zero_ = true;
    inputs_.values = {};
  }

  void in_waves(std::size_t each_thread, std::string_view task, const RunContext& context,
                const std::function<void(Towers)>& visit) {
    work_.resize(thread_count());
    double done = 0;
    for (Towers left = layout_.towers; !left.empty();) {
      context.progress(task, done / total_cost_);
      const Towers wave = left.first(std::min(each_thread * work_.size(), left.size()));
      visit(wave);
      for (const Tower& tower : wave) done += tower.cost;
      left = left.subspan(wave.size());
    }
    context.progress(task, 1);
  }

  void for_each_tower(Towers wave, const RunContext& context,
                      const std::function<void(std::size_t, TowerWork&)>& visit) {
    std::atomic<std::size_t> next = 0;
    parallel_for(std::min(work_.size(), wave.size()), [&](std::size_t thread) {
      for (std::size_t i = next++; i < wave.size(); i = next++) {
        context.check_stop();
        visit(i, work_[thread]);
      }
    });
  }

  TowerPlan plan_;
  TowerInputs inputs_;
  TowerLayout layout_;
  HalfPlane plane_;
  std::map<int, TowerAxis> axes_u_;
  std::map<int, TowerAxis> axes_v_;
  double total_cost_ = 0;
  std::vector<TowerWork> work_;
  std::vector<BulkVector<float>> finished_;
  bool cells_are_zero_ = true;
};

}  // namespace

std::unique_ptr<MeasurementOperator> make_tower_operator(const TowerPlan& plan,
                                                         const SampleSet& samples,
                                                         const RunContext& context) {
  return std::make_unique<TowerOperator>(plan, samples, context);
}

}  // namespace uvsplat::cpu
