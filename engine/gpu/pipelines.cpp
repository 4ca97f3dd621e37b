#include "engine/gpu/pipelines.hpp"

#include "engine/gpu/device_state.hpp"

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

vk::raii::Pipeline build_additive_points(const vk::raii::Device& device, const PointDraw& draw,
                                         vk::PipelineLayout layout, vk::RenderPass pass) {
  const ShaderStage vertex(device, draw.vertex);
  const ShaderStage fragment(device, draw.fragment);
  const std::array stages{vertex.as(Stage::eVertex), fragment.as(Stage::eFragment)};
  const vk::VertexInputBindingDescription binding{.stride = 16};
  const vk::VertexInputAttributeDescription attribute{.format = vk::Format::eR32G32B32A32Uint};
  const vk::PipelineVertexInputStateCreateInfo input{.vertexBindingDescriptionCount = 1,
                                                     .pVertexBindingDescriptions = &binding,
                                                     .vertexAttributeDescriptionCount = 1,
                                                     .pVertexAttributeDescriptions = &attribute};
  const vk::PipelineInputAssemblyStateCreateInfo assembly{.topology =
                                                              vk::PrimitiveTopology::ePointList};
  const vk::PipelineViewportStateCreateInfo viewport{.viewportCount = 1, .scissorCount = 1};
  const vk::PipelineRasterizationStateCreateInfo rasterization{.lineWidth = 1};
  const vk::PipelineMultisampleStateCreateInfo multisample{};
  constexpr auto one = vk::BlendFactor::eOne;
  const std::vector<vk::PipelineColorBlendAttachmentState> additive(
      draw.layers, {VK_TRUE, one, one, vk::BlendOp::eAdd, one, one, vk::BlendOp::eAdd,
                    vk::FlagTraits<vk::ColorComponentFlagBits>::allFlags});
  const vk::PipelineColorBlendStateCreateInfo blend{
      .attachmentCount = static_cast<std::uint32_t>(draw.layers), .pAttachments = additive.data()};
  const std::array dynamic_states{vk::DynamicState::eViewport, vk::DynamicState::eScissor};
  const vk::PipelineDynamicStateCreateInfo dynamic{.dynamicStateCount = dynamic_states.size(),
                                                   .pDynamicStates = dynamic_states.data()};
  return device.createGraphicsPipeline(nullptr, {.stageCount = stages.size(),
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
  const ShaderStage stage(device_, shader);
  pipeline.pipeline = device_.createComputePipeline(
      nullptr, {.stage = stage.as(Stage::eCompute), .layout = *pipeline.layout});
  return compute_.emplace(key, std::move(pipeline)).first->second;
}

const Pipeline& PipelineCache::points(const PointDraw& draw, const Bindings& bindings) {
  const std::tuple key{ShaderKey{draw.vertex.spirv.data(), draw.vertex.constants},
                       ShaderKey{draw.fragment.spirv.data(), draw.fragment.constants},
                       draw.target->shape().format, draw.layers};
  if (const auto found = points_.find(key); found != points_.end()) return found->second;
  Pipeline pipeline = with_layout(bindings, Stage::eVertex | Stage::eFragment);
  pipeline.pipeline = build_additive_points(device_, draw, *pipeline.layout, render_pass(draw));
  return points_.emplace(key, std::move(pipeline)).first->second;
}

vk::RenderPass PipelineCache::render_pass(const PointDraw& draw) {
  const TexelFormat format = draw.target->shape().format;
  const std::tuple key{format, draw.layers, draw.clear};
  if (const auto found = render_passes_.find(key); found != render_passes_.end()) {
    return *found->second;
  }
  constexpr auto general = vk::ImageLayout::eGeneral;
  const auto count = static_cast<std::uint32_t>(draw.layers);
  const std::vector<vk::AttachmentDescription> attachments(
      count, {.format = vulkan_format(format),
              .loadOp = draw.clear ? vk::AttachmentLoadOp::eClear : vk::AttachmentLoadOp::eLoad,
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
