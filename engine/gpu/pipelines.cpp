#include "engine/gpu/pipelines.hpp"

#include "engine/gpu/device_state.hpp"
#include "engine/gpu/reflection.hpp"

namespace uvsplat::gpu {
namespace {

using Stage = vk::ShaderStageFlagBits;

/// A shader module, and the storage that its description points into.
class ShaderStage {
 public:
  ShaderStage(const vk::raii::Device& device, const Shader& shader)
      : module_(device.createShaderModule(
            {.codeSize = shader.spirv.size(),
             .pCode = reinterpret_cast<const std::uint32_t*>(shader.spirv.data())})) {
    for (std::uint32_t i = 0; i < shader.constants.size(); ++i) entries_.push_back({i, 4 * i, 4});
    specialization_ = {static_cast<std::uint32_t>(entries_.size()), entries_.data(),
                       4 * entries_.size(), shader.constants.data()};
  }

  vk::PipelineShaderStageCreateInfo as(Stage stage) const {
    return {.stage = stage,
            .module = *module_,
            .pName = "main",
            .pSpecializationInfo = &specialization_};
  }

 private:
  vk::raii::ShaderModule module_;
  std::vector<vk::SpecializationMapEntry> entries_;
  vk::SpecializationInfo specialization_;
};

/// What tells one graphics pipeline from another.
struct Drawing {
  const Shader& vertex;
  const Shader& fragment;
  vk::PrimitiveTopology topology;
  std::uint32_t stride;
  std::vector<vk::VertexInputAttributeDescription> attributes;
  std::vector<vk::PipelineColorBlendAttachmentState> blending;
  vk::VertexInputRate rate = vk::VertexInputRate::eVertex;
};

vk::PipelineColorBlendAttachmentState blended(bool on, vk::BlendFactor source,
                                              vk::BlendFactor target) {
  return {on ? VK_TRUE : VK_FALSE,
          source,
          target,
          vk::BlendOp::eAdd,
          vk::BlendFactor::eOne,
          target,
          vk::BlendOp::eAdd,
          vk::FlagTraits<vk::ColorComponentFlagBits>::allFlags};
}

vk::raii::Pipeline build(const vk::raii::Device& device, const vk::raii::PipelineCache& compiled,
                         const Drawing& drawing, vk::PipelineLayout layout, vk::RenderPass pass) {
  const ShaderStage vertex(device, drawing.vertex);
  const ShaderStage fragment(device, drawing.fragment);
  const std::array stages{vertex.as(Stage::eVertex), fragment.as(Stage::eFragment)};
  const vk::VertexInputBindingDescription binding{.stride = drawing.stride,
                                                  .inputRate = drawing.rate};
  const vk::PipelineVertexInputStateCreateInfo input{
      .vertexBindingDescriptionCount = 1,
      .pVertexBindingDescriptions = &binding,
      .vertexAttributeDescriptionCount = static_cast<std::uint32_t>(drawing.attributes.size()),
      .pVertexAttributeDescriptions = drawing.attributes.data()};
  const vk::PipelineInputAssemblyStateCreateInfo assembly{.topology = drawing.topology};
  const vk::PipelineViewportStateCreateInfo viewport{.viewportCount = 1, .scissorCount = 1};
  const vk::PipelineRasterizationStateCreateInfo rasterization{.lineWidth = 1};
  const vk::PipelineMultisampleStateCreateInfo multisample{};
  const vk::PipelineColorBlendStateCreateInfo blend{
      .attachmentCount = static_cast<std::uint32_t>(drawing.blending.size()),
      .pAttachments = drawing.blending.data()};
  const std::array dynamic_states{vk::DynamicState::eViewport, vk::DynamicState::eScissor};
  const vk::PipelineDynamicStateCreateInfo dynamic{.dynamicStateCount = dynamic_states.size(),
                                                   .pDynamicStates = dynamic_states.data()};
  return device.createGraphicsPipeline(compiled, {.stageCount = stages.size(),
                                                  .pStages = stages.data(),
                                                  .pVertexInputState = &input,
                                                  .pInputAssemblyState = &assembly,
                                                  .pViewportState = &viewport,
                                                  .pRasterizationState = &rasterization,
                                                  .pMultisampleState = &multisample,
                                                  .pColorBlendState = &blend,
                                                  .pDynamicState = &dynamic,
                                                  .layout = layout,
                                                  .renderPass = pass});
}

}  // namespace

vk::DescriptorType descriptor_type(const Binding& binding) {
  constexpr std::array types{vk::DescriptorType::eStorageBuffer,
                             vk::DescriptorType::eUniformTexelBuffer,
                             vk::DescriptorType::eCombinedImageSampler};
  return types.at(binding.index());
}

Pipeline PipelineCache::with_layout(const Bindings& bindings, vk::ShaderStageFlags stages) const {
  std::vector<vk::DescriptorSetLayoutBinding> slots(bindings.size());
  for (std::uint32_t i = 0; i < slots.size(); ++i) {
    slots[i] = {i, descriptor_type(bindings[i]), 1, stages};
  }
  Pipeline pipeline{stages};
  pipeline.set_layout = device_.createDescriptorSetLayout(
      {.bindingCount = static_cast<std::uint32_t>(slots.size()), .pBindings = slots.data()});
  const vk::PushConstantRange parameters{stages, 0, 128};
  pipeline.layout = device_.createPipelineLayout({.setLayoutCount = 1,
                                                  .pSetLayouts = &*pipeline.set_layout,
                                                  .pushConstantRangeCount = 1,
                                                  .pPushConstantRanges = &parameters});
  return pipeline;
}

const Pipeline& PipelineCache::compute(const Shader& shader, const Bindings& bindings) {
  const ShaderKey key{shader.spirv.data(), shader.constants};
  if (const auto found = compute_.find(key); found != compute_.end()) return found->second;
  Pipeline pipeline = with_layout(bindings, Stage::eCompute);
  pipeline.written_bindings = written_bindings(shader.spirv);
  const ShaderStage stage(device_, shader);
  pipeline.pipeline = device_.createComputePipeline(
      compiled_, {.stage = stage.as(Stage::eCompute), .layout = *pipeline.layout});
  return compute_.emplace(key, std::move(pipeline)).first->second;
}

const Pipeline& PipelineCache::points(const PointDraw& draw, const Bindings& bindings) {
  const std::tuple key{ShaderKey{draw.vertex.spirv.data(), draw.vertex.constants},
                       ShaderKey{draw.fragment.spirv.data(), draw.fragment.constants},
                       draw.target->shape().format, draw.layers, draw.quads};
  if (const auto found = points_.find(key); found != points_.end()) return found->second;
  Pipeline pipeline = with_layout(bindings, Stage::eVertex | Stage::eFragment);
  pipeline.written_bindings =
      written_bindings(draw.vertex.spirv) | written_bindings(draw.fragment.spirv);
  Drawing drawing{draw.vertex,
                  draw.fragment,
                  vk::PrimitiveTopology::ePointList,
                  16,
                  {{.format = vk::Format::eR32G32B32A32Uint}}};
  if (draw.quads) {
    drawing.topology = vk::PrimitiveTopology::eTriangleStrip;
    drawing.rate = vk::VertexInputRate::eInstance;
  }
  drawing.blending.assign(draw.layers, blended(true, vk::BlendFactor::eOne, vk::BlendFactor::eOne));
  pipeline.pipeline =
      build(device_, compiled_, drawing, *pipeline.layout,
            render_pass(vulkan_format(draw.target->shape().format), draw.layers, draw.clear));
  return points_.emplace(key, std::move(pipeline)).first->second;
}

const Pipeline& PipelineCache::triangles(const Shader& vertex, const Brush& brush,
                                         vk::Format format) {
  const std::tuple key{ShaderKey{vertex.spirv.data(), vertex.constants},
                       ShaderKey{brush.fragment.spirv.data(), brush.fragment.constants}, format,
                       brush.opaque};
  if (const auto found = triangles_.find(key); found != triangles_.end()) return found->second;
  Pipeline pipeline = with_layout(brush.bindings, Stage::eVertex | Stage::eFragment);
  const Drawing drawing{
      vertex,
      brush.fragment,
      vk::PrimitiveTopology::eTriangleList,
      sizeof(Vertex),
      {{0, 0, vk::Format::eR32G32Sfloat, offsetof(Vertex, x)},
       {1, 0, vk::Format::eR32G32Sfloat, offsetof(Vertex, s)},
       {2, 0, vk::Format::eR8G8B8A8Unorm, offsetof(Vertex, colour)}},
      {blended(!brush.opaque, vk::BlendFactor::eSrcAlpha, vk::BlendFactor::eOneMinusSrcAlpha)}};
  pipeline.pipeline =
      build(device_, compiled_, drawing, *pipeline.layout, render_pass(format, 1, true));
  return triangles_.emplace(key, std::move(pipeline)).first->second;
}

vk::RenderPass PipelineCache::render_pass(vk::Format format, int layers, bool clear) {
  const std::tuple key{format, layers, clear};
  if (const auto found = render_passes_.find(key); found != render_passes_.end()) {
    return *found->second;
  }
  constexpr auto general = vk::ImageLayout::eGeneral;
  const auto count = static_cast<std::uint32_t>(layers);
  const std::vector<vk::AttachmentDescription> attachments(
      count, {.format = format,
              .loadOp = clear ? vk::AttachmentLoadOp::eClear : vk::AttachmentLoadOp::eLoad,
              .storeOp = vk::AttachmentStoreOp::eStore,
              .stencilLoadOp = vk::AttachmentLoadOp::eDontCare,
              .stencilStoreOp = vk::AttachmentStoreOp::eDontCare,
              .initialLayout = general,
              .finalLayout = general});
  std::vector<vk::AttachmentReference> references(count);
  for (std::uint32_t i = 0; i < count; ++i) references[i] = {i, general};
  const vk::SubpassDescription subpass{.colorAttachmentCount = count,
                                       .pColorAttachments = references.data()};
  vk::raii::RenderPass pass = device_.createRenderPass({.attachmentCount = count,
                                                        .pAttachments = attachments.data(),
                                                        .subpassCount = 1,
                                                        .pSubpasses = &subpass});
  return *render_passes_.emplace(key, std::move(pass)).first->second;
}

}  // namespace uvsplat::gpu
