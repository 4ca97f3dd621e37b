#include <algorithm>
#include <optional>

#include <fmt/core.h>

#include "compute/correlate/fx_engine.hpp"
#include "compute/vulkan/fourier/vkfft_plan.hpp"
#include "engine/gpu/commands.hpp"
#include "shaders/correlate/correlate.h"
#include "spirv/correlate.hpp"

namespace uvsplat {
namespace {

constexpr int longest_fft = 1 << 16;
/// These keep each loop of a shader, and each submission, short.
constexpr int terms_per_dispatch = 4096;
constexpr std::size_t products_per_dispatch = std::size_t{1} << 28;

using BaselineSums = std::array<Complex, glsl::floats_per_baseline / 2>;

/// One channel's sums, padded so that a binding can start at any channel.
std::size_t channel_bytes(const FxShape& shape) {
  return gpu::groups_for(shape.baselines() * sizeof(BaselineSums), gpu::binding_alignment) *
         gpu::binding_alignment;
}

std::size_t term_count(const FxShape& shape) {
  return static_cast<std::size_t>(shape.channels()) * shape.antennas * shape.terms();
}

bool suits_vkfft(int length) {
  if (length > longest_fft || (length > 1 && length % 2 != 0)) return false;
  for (const int factor : {2, 3, 5, 7}) {
    while (length % factor == 0) length /= factor;
  }
  return length == 1;
}

gpu::Buffer upload_pairs(gpu::Device& device, int antennas) {
  std::vector<std::array<std::int32_t, 2>> pairs;
  for (int first = 0; first < antennas; ++first) {
    for (int second = first; second < antennas; ++second) pairs.push_back({first, second});
  }
  return gpu::upload<std::array<std::int32_t, 2>>(device, pairs);
}

class VulkanEngine final : public FxEngine {
 public:
  VulkanEngine(gpu::Device& device, const FxShape& shape)
      : device_(device),
        shape_(shape),
        samples_(device, shape.block_samples() * sizeof(Complex)),
        factors_(device, sizeof(Complex) * shape.inputs() * shape.band_channels),
        terms_(device, term_count(shape) * 2 * sizeof(Complex)),
        pairs_(upload_pairs(device, shape.antennas)),
        sums_(device, shape.channels() * channel_bytes(shape)) {
    device.commands().fill(sums_.whole());
    if (shape.fft_length() == 1) return;
    fft_.emplace(device, shape.fft_length(), samples_);
    fft_->check_with_impulse(1e-5, "use --backend cpu");
  }

  void add(const VoltageBlock& block) override {
    samples_.write<Complex>(block.samples);
    factors_.write<Complex>(block.factors);
    if (fft_) fft_->transform();
    arrange();
    multiply();
  }

  void take(std::span<std::complex<double>> sums) override {
    const std::size_t pitch = channel_bytes(shape_);
    sums_.read_parts(
        sums_.bytes(), pitch, [&](std::span<const std::byte> part, std::size_t offset) {
          for (std::size_t at = 0; at < part.size(); at += pitch)
            copy_out(reinterpret_cast<const BaselineSums*>(&part[at]), (offset + at) / pitch, sums);
        });
    device_.commands().fill(sums_.whole());
  }

 private:
  void arrange() {
    const glsl::ArrangeParameters parameters{
        shape_.antennas,      shape_.pols,
        shape_.spectra,       shape_.fft_length(),
        shape_.band_channels, shape_.first_bin(),
        shape_.averaged,      static_cast<int>(term_count(shape_))};
    const std::size_t groups = gpu::groups_for(parameters.count, glsl::correlate_group_size);
    const std::size_t rows = gpu::groups_for(groups, device_.limits().workgroup_count);
    device_.commands().dispatch({embedded::correlate_arrange_comp},
                                {samples_.whole(), factors_.whole(), terms_.whole()}, parameters,
                                {gpu::groups_for(groups, rows), rows});
  }

  void multiply() {
    // Vulkan does not promise shuffles, so the strict profile goes without.
    const gpu::Shader shader{device_.info().compute_shuffles && !device_.strict()
                                 ? embedded::correlate_multiply_subgroup_comp
                                 : embedded::correlate_multiply_shared_comp};
    const std::size_t pitch = channel_bytes(shape_);
    const std::size_t products = shape_.baselines() * std::min(shape_.terms(), terms_per_dispatch);
    const auto at_once = static_cast<int>(std::min<std::size_t>(
        {std::max<std::size_t>(products_per_dispatch / products, 1),
         device_.limits().storage_buffer_bytes / pitch, device_.limits().workgroup_count}));
    glsl::MultiplyParameters job{.antennas = shape_.antennas,
                                 .baselines = static_cast<int>(shape_.baselines()),
                                 .terms = shape_.terms(),
                                 .run = shape_.whole_bytes ? exact_terms : terms_per_dispatch,
                                 .channel_pitch = static_cast<int>(pitch / (4 * sizeof(float)))};
    for (job.first_channel = 0; job.first_channel < shape_.channels();
         job.first_channel += at_once) {
      const std::size_t channels = std::min(at_once, shape_.channels() - job.first_channel);
      const gpu::BufferRange sums = sums_.range(job.first_channel * pitch, channels * pitch);
      for (job.first_term = 0; job.first_term < job.terms; job.first_term = job.end_term) {
        job.end_term = std::min(job.first_term + terms_per_dispatch, job.terms);
        device_.commands().dispatch(
            shader, {terms_.whole(), pairs_.whole(), sums}, job,
            {gpu::groups_for(shape_.baselines(), glsl::baselines_per_group), channels});
        device_.commands().submit();
      }
    }
  }

  void copy_out(const BaselineSums* from, std::size_t channel,
                std::span<std::complex<double>> sums) const {
    const int products = shape_.products();
    for (std::size_t baseline = 0; baseline < shape_.baselines(); ++baseline) {
      std::complex<double>* to = &sums[(baseline * shape_.channels() + channel) * products];
      for (int i = 0; i < products; ++i)
        to[i] =
            std::complex<double>(from[baseline][i]) + std::complex<double>(from[baseline][4 + i]);
    }
  }

  gpu::Device& device_;
  FxShape shape_;
  gpu::Buffer samples_;
  std::optional<VkFftPlan> fft_;
  gpu::Buffer factors_;
  gpu::Buffer terms_;
  gpu::Buffer pairs_;
  gpu::Buffer sums_;
};

}  // namespace

std::string vulkan_fx_obstacle(const gpu::Device& device, const FxShape& shape) {
  if (!suits_vkfft(shape.fft_length())) {
    return fmt::format(
        "it transforms even lengths up to {} with no prime factor above 7, and not {}; change "
        "--channels",
        longest_fft, shape.fft_length());
  }
  const gpu::DeviceLimits& limits = device.limits();
  const std::size_t bound =
      std::max({shape.block_samples() * sizeof(Complex), term_count(shape) * 2 * sizeof(Complex),
                channel_bytes(shape)});
  if (bound > std::min<std::uint64_t>(limits.storage_buffer_bytes, 1U << 31) ||
      shape.channels() * channel_bytes(shape) > limits.allocation_bytes ||
      shape.baselines() > std::size_t{limits.workgroup_count} * glsl::baselines_per_group)
    return "its buffers cannot hold so many antennas and channels; lower --channels";
  return {};
}

std::unique_ptr<FxEngine> make_vulkan_fx_engine(gpu::Device& device, const FxShape& shape) {
  return std::make_unique<VulkanEngine>(device, shape);
}

}  // namespace uvsplat
