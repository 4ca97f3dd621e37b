#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "engine/gpu/picture.hpp"
#include "engine/gpu/vulkan.hpp"

namespace uvsplat::gpu {

struct Pipeline {
  vk::ShaderStageFlags stages;
  std::uint32_t written_bindings = 0;  ///< A bit for each storage buffer that is not `readonly`.
  vk::raii::DescriptorSetLayout set_layout{nullptr};
  vk::raii::PipelineLayout layout{nullptr};
  vk::raii::Pipeline pipeline{nullptr};
};

vk::DescriptorType descriptor_type(const Binding& binding);

/// Builds each pipeline and render pass once.
class PipelineCache {
 public:
  PipelineCache(const vk::raii::Device& device, const vk::raii::PipelineCache& compiled)
      : device_(device), compiled_(compiled) {}

  const Pipeline& compute(const Shader& shader, const Bindings& bindings);
  const Pipeline& points(const PointDraw& draw, const Bindings& bindings);
  const Pipeline& triangles(const Shader& vertex, const Brush& brush, vk::Format format);
  vk::RenderPass render_pass(vk::Format format, int layers, bool clear);

 private:
  using ShaderKey = std::pair<const char*, std::vector<std::int32_t>>;

  Pipeline with_layout(const Bindings& bindings, vk::ShaderStageFlags stages) const;

  const vk::raii::Device& device_;
  const vk::raii::PipelineCache& compiled_;
  std::map<std::tuple<vk::Format, int, bool>, vk::raii::RenderPass> render_passes_;
  std::map<ShaderKey, Pipeline> compute_;
  std::map<std::tuple<ShaderKey, ShaderKey, TexelFormat, int, bool>, Pipeline> points_;
  std::map<std::tuple<ShaderKey, ShaderKey, vk::Format, bool>, Pipeline> triangles_;
};

}  // namespace uvsplat::gpu
