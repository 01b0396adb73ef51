// One triangle over a small frame. Each output is an image that starts as 0, and is then copied to its buffer.
#include <array>

#include "fuzz/driver/objects.h"

namespace lockstep::device {
namespace {

constexpr VkRect2D kFrame = {{0, 0}, {kFrameSide, kFrameSide}};
constexpr VkImageSubresourceRange kWholeImage = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};

class Draw {
 public:
  Draw(const Context& context, const Job& job, const Memory& memory) : objects_(context, job, memory), vk_(context.vk) {
    for (const Binding& binding : job.bindings) {
      if (binding.is_output()) add_image(binding);
    }
    compile();
  }

  Result<> run(std::span<Memory> runs) {
    for (Memory& memory : runs) objects_.execute(memory, [&](VkCommandBuffer commands) { record(commands); });
    return objects_.status;
  }

 private:
  void add_image(const Binding& binding) {
    const VkFormat format = binding.kind == Binding::Kind::kFloatOutput ? VK_FORMAT_R32G32B32A32_SFLOAT
                            : binding.kind == Binding::Kind::kIntOutput ? VK_FORMAT_R32G32B32A32_SINT
                                                                        : VK_FORMAT_R32G32B32A32_UINT;
    VkImage image = objects_.make(vk_.CreateImage, vk_.DestroyImage,
                                  {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                   .imageType = VK_IMAGE_TYPE_2D,
                                   .format = format,
                                   .extent = {kFrameSide, kFrameSide, 1},
                                   .mipLevels = 1,
                                   .arrayLayers = 1,
                                   .samples = VK_SAMPLE_COUNT_1_BIT,
                                   .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT},
                                  "make an image");
    if (!objects_.status) return;
    VkMemoryRequirements needs;
    vk_.GetImageMemoryRequirements(objects_.context.device, image, &needs);
    VkDeviceMemory memory = objects_.allocate(needs, 0);
    if (objects_.status)
      objects_.status = checked(vk_.BindImageMemory(objects_.context.device, image, memory, 0), "bind memory");
    if (formats_.size() <= binding.number) {
      formats_.resize(binding.number + 1, VK_FORMAT_UNDEFINED);
      attachments_.resize(binding.number + 1, {.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                               .imageLayout = VK_IMAGE_LAYOUT_GENERAL,
                                               .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR});
    }
    formats_[binding.number] = format;
    attachments_[binding.number].imageView = objects_.make(vk_.CreateImageView, vk_.DestroyImageView,
                                                           {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                                            .image = image,
                                                            .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                                            .format = format,
                                                            .subresourceRange = kWholeImage},
                                                           "view an image");
    images_.emplace_back(image, objects_.buffer(binding.buffer));
  }

  void compile() {
    const Job& job = objects_.job;
    const auto count = static_cast<uint32_t>(formats_.size());
    const std::array stages = {objects_.stage(VK_SHADER_STAGE_VERTEX_BIT, job.vertex_module, "main"),
                               objects_.stage(VK_SHADER_STAGE_FRAGMENT_BIT, job.module, job.entry.c_str())};
    const VkPipelineRenderingCreateInfo rendering{.sType = VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                                                  .colorAttachmentCount = count,
                                                  .pColorAttachmentFormats = formats_.data()};
    const VkPipelineVertexInputStateCreateInfo vertices{.sType =
                                                            VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
    const VkPipelineInputAssemblyStateCreateInfo assembly{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
        .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
    const VkViewport viewport{0, 0, kFrameSide, kFrameSide, 0, 1};
    const VkPipelineViewportStateCreateInfo viewports{.sType = VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO,
                                                      .viewportCount = 1,
                                                      .pViewports = &viewport,
                                                      .scissorCount = 1,
                                                      .pScissors = &kFrame};
    const VkPipelineRasterizationStateCreateInfo raster{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
    const VkPipelineMultisampleStateCreateInfo samples{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
        .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
    constexpr VkColorComponentFlags kAllChannels = 0xf;
    const std::vector<VkPipelineColorBlendAttachmentState> unblended(count, {.colorWriteMask = kAllChannels});
    const VkPipelineColorBlendStateCreateInfo blending{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
        .attachmentCount = count,
        .pAttachments = unblended.data()};
    objects_.compile(vk_.CreateGraphicsPipelines,
                     VkGraphicsPipelineCreateInfo{.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                                  .pNext = &rendering,
                                                  .stageCount = stages.size(),
                                                  .pStages = stages.data(),
                                                  .pVertexInputState = &vertices,
                                                  .pInputAssemblyState = &assembly,
                                                  .pViewportState = &viewports,
                                                  .pRasterizationState = &raster,
                                                  .pMultisampleState = &samples,
                                                  .pColorBlendState = &blending,
                                                  .layout = objects_.layout});
  }

  void wait_for_images(VkCommandBuffer commands, VkImageLayout from) const {
    for (const auto& [image, buffer] : images_) {
      const VkImageMemoryBarrier barrier{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                         .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                         .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
                                         .oldLayout = from,
                                         .newLayout = VK_IMAGE_LAYOUT_GENERAL,
                                         .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                         .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                         .image = image,
                                         .subresourceRange = kWholeImage};
      vk_.CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0,
                             nullptr, 0, nullptr, 1, &barrier);
    }
  }

  void record(VkCommandBuffer commands) const {
    wait_for_images(commands, VK_IMAGE_LAYOUT_UNDEFINED);
    const VkRenderingInfo rendering{.sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
                                    .renderArea = kFrame,
                                    .layerCount = 1,
                                    .colorAttachmentCount = static_cast<uint32_t>(attachments_.size()),
                                    .pColorAttachments = attachments_.data()};
    vk_.CmdBeginRendering(commands, &rendering);
    vk_.CmdDraw(commands, 3, 1, 0, 0);
    vk_.CmdEndRendering(commands);
    wait_for_images(commands, VK_IMAGE_LAYOUT_GENERAL);
    const VkBufferImageCopy all{.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                                .imageExtent = {kFrameSide, kFrameSide, 1}};
    for (const auto& [image, buffer] : images_)
      vk_.CmdCopyImageToBuffer(commands, image, VK_IMAGE_LAYOUT_GENERAL, buffer, 1, &all);
  }

  Objects objects_;
  const Api& vk_;
  std::vector<VkFormat> formats_;  // By location, as the attachments are.
  std::vector<VkRenderingAttachmentInfo> attachments_;
  std::vector<std::pair<VkImage, VkBuffer>> images_;
};

}  // namespace

Result<> run_draw(const Context& context, const Job& job, std::span<Memory> runs) {
  return Draw(context, job, runs.front()).run(runs);
}

}  // namespace lockstep::device
