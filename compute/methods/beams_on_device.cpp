#include "compute/methods/beams_on_device.hpp"

#include <deque>
#include <set>

#include "compute/methods/beams_in_image.hpp"
#include "compute/vulkan/fourier/kept_screens.hpp"
#include "compute/vulkan/smooth_pattern.hpp"
#include "engine/ops/kernels/sample_order.hpp"
#include "engine/sky/coarse_grid.hpp"

namespace uvsplat {
namespace {

/// Of all products. Each one's operator has two samplers, and a device may allow only 4,000.
constexpr std::size_t max_resident_patterns = 256;
/// An operator's tables of kernels.
constexpr double operator_table_bytes = 1e6;

class BeamsOnDevice final : public MeasurementOperator {
 public:
  /// The request is for one product.
  BeamsOnDevice(OperatorRequest request, const RunContext& context)
      : backend_(*request.backend), samples_(*request.samples.front()) {
    const std::shared_ptr<const BeamPatterns> beams = request.beams.front();
    request.beams.clear();
    request.extent.count = 0;
    std::vector<SampleGroup> groups = group_by_pattern(samples_, *beams);
    for (int i = 0; i < beams->count(); ++i) {
      context.check_stop();
      SampleSet own = extract_group(samples_, groups[i], {});
      if (total_weight(own) == 0) continue;
      request.extent.count = std::max(request.extent.count, measure_extent(own).count);
      groups_.push_back(
          {std::move(groups[i]), std::move(own),
           SmoothPattern(*backend_.gpu_device(), request.geometry, beams->reach_wavelengths(i),
                         std::bind_front(&BeamPatterns::evaluate, beams.get(), i))});
    }
    // All plan for the same extent, so that they share transforms and w-screens.
    StagesOnly stages(context);
    for (Group& group : groups_) {
      request.samples = {&group.samples};
      group.measurement = plan_stacking(request).make(context.observed_by(stages));
    }
    share_weights();
  }

  Values forward(const ImageList<const Image>& models, const RunContext& context) override {
    const auto prediction = std::make_shared<Prediction>(*this);
    const auto seen = backend_.make_image(models[0].geometry());
    for_each_group("predicting", context, [&](std::size_t i, const RunContext& own_context) {
      groups_[i].pattern.multiply(models[0], *seen);
      prediction->of_group.push_back(groups_[i].measurement->forward(*seen, own_context));
    });
    return Values::holding(prediction);
  }

  void adjoint(const Values& values, const ImageList<Image>& images,
               const RunContext& context) override {
    const auto own = backend_.make_image(images[0].geometry());
    backend_.clear(images[0]);
    for_each_group("gridding", context, [&](std::size_t i, const RunContext& own_context) {
      if (groups_[i].share == 0) return;
      groups_[i].measurement->adjoint(of_group(values.of(0), i), *own, own_context);
      groups_[i].pattern.add_product(*own, images[0], groups_[i].share);
    });
  }

  void reload(const RunContext& context) override {
    for (Group& group : groups_) {
      group.samples = extract_group(samples_, group.parts, {});
      group.measurement->reload(context);
    }
    share_weights();
  }

  void rest() override {
    for (const Group& group : groups_) group.measurement->rest();
    screens_.clear();
  }

 private:
  struct Group {
    SampleGroup parts;
    SampleSet samples;
    SmoothPattern pattern;
    std::unique_ptr<MeasurementOperator> measurement;
    double share = 0;  ///< Of the weight.
  };

  struct Prediction final : ValueArray {
    explicit Prediction(const BeamsOnDevice& maker) : owner(maker) {}

    ChunkValues download() const override {
      ChunkValues all;
      for (const SampleChunk& chunk : owner.samples_) all.emplace_back(chunk.size(), Complex{});
      for (std::size_t i = 0; i < of_group.size(); ++i) {
        const Group& group = owner.groups_[i];
        scatter_group(of_group[i].download(group.samples), group.parts, owner.samples_, all);
      }
      return all;
    }

    const BeamsOnDevice& owner;
    std::vector<Values> of_group;
  };

  /// The same sum, with a group's own part in place of each prediction.
  static Values of_group(const Values& values, std::size_t group) {
    Values own{{}, values.power, values.reference_hz};
    for (const Values::Term& term : values.terms) {
      if (!term.array) {
        own.terms.push_back(term);
        continue;
      }
      const Values& predicted = dynamic_cast<const Prediction&>(*term.array).of_group[group];
      for (Values::Term part : predicted.terms) {
        part.sign *= term.sign;
        part.power += term.power + predicted.power;
        own.terms.push_back(std::move(part));
      }
    }
    return own;
  }

  /// Only the group at work holds grids.
  template <class Work>
  void for_each_group(std::string_view task, const RunContext& context, Work&& work) {
    const KeptScreens::Use sharing(screens_);
    StagesOnly stages(context);
    for (std::size_t i = 0; i < groups_.size(); ++i) {
      work(i, context.observed_by(stages));
      if (groups_.size() > 1) groups_[i].measurement->rest();
      context.progress(task, static_cast<double>(i + 1) / static_cast<double>(groups_.size()));
    }
  }

  void share_weights() {
    const double total = total_weight(samples_);
    for (Group& group : groups_) group.share = total > 0 ? total_weight(group.samples) / total : 0;
  }

  Backend& backend_;
  const SampleSet& samples_;
  KeptScreens screens_;
  std::deque<Group> groups_;  ///< Their operators point into them.
};

double pattern_bytes(const ImageGeometry& geometry, double reach_wavelengths) {
  return static_cast<double>(sizeof(float) * CoarseGrid(geometry, reach_wavelengths).size());
}

std::size_t patterns_in_use(const OperatorRequest& request) {
  return std::ranges::count_if(weights_by_pattern(*request.samples.front(), *request.beams.front()),
                               [](double weight) { return weight > 0; });
}

/// A row is copied for each pattern that its channels have.
double copied_rows(const SampleSet& samples, const BeamPatterns& beams) {
  std::size_t rows = 0;
  for (const SampleChunk& chunk : samples) {
    const std::vector<int> of_channel = beams.map(chunk).of_channel;
    rows += chunk.rows() * std::set(of_channel.begin(), of_channel.end()).size();
  }
  return static_cast<double>(rows);
}

}  // namespace

bool can_keep_beams_on_device(const OperatorRequest& request) {
  const gpu::Device* device = request.backend->gpu_device();
  return device != nullptr && !request.beams.empty() &&
         pattern_bytes(request.geometry, request.beam_reach()) <=
             static_cast<double>(device->limits().storage_buffer_bytes) &&
         patterns_in_use(request) * request.samples.size() <= max_resident_patterns;
}

MethodPlan plan_beams_on_device(const OperatorRequest& request) {
  const std::size_t count = patterns_in_use(request);
  OperatorRequest part = request;
  part.beams.clear();
  part.samples.resize(1);
  part.extent.count = request.extent.count / count + 1;
  const MethodPlan one = plan_stacking(part);
  const auto patterns = static_cast<double>(count);
  const auto image_bytes = static_cast<double>(sizeof(float) * request.geometry.pixels());
  const double row_bytes = sizeof(Uvw) + 20 + sizeof(ChannelRun);
  const double of_product =
      patterns * (one.resting_bytes + operator_table_bytes +
                  pattern_bytes(request.geometry, request.beam_reach())) +
      row_bytes * copied_rows(*request.samples.front(), *request.beams.front()) +
      stored_sample_bytes * request.stored_size().samples;

  MethodPlan method = plan_beams_in_image(request, plan_stacking);
  // What that pays for the samples and the patterns in each pass is paid once.
  method.setup_cost = method.cost - patterns * one.cost;
  method.cost = patterns * one.cost;
  method.resting_bytes = static_cast<double>(request.samples.size()) * of_product;
  method.sample_work_bytes = patterns * one.sample_work_bytes;
  method.bytes = one.fixed_bytes() + image_bytes + method.resting_bytes + method.sample_work_bytes;
  method.make = [request](const RunContext& context) {
    return take_turns(request.samples.size(), [&](std::size_t product) {
      OperatorRequest own = request;
      own.samples = {request.samples[product]};
      own.beams = {request.beams[product]};
      return std::make_unique<BeamsOnDevice>(std::move(own), context);
    });
  };
  return method;
}

}  // namespace uvsplat
