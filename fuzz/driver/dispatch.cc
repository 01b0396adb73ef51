#include "fuzz/driver/dispatch.h"

#include <algorithm>

namespace lockstep::device {
namespace {

// Each step does nothing once one has failed.
class Dispatch {
 public:
  explicit Dispatch(const Context& context) : context_(context), vk_(context.vk), device_(context.device) {}

  void upload(const Bytes& bytes) {
    const VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                  .size = bytes.size(),
                                  .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
    VkBuffer buffer = make(vk_.CreateBuffer, vk_.DestroyBuffer, info, "make a buffer");
    if (!status_) return;
    VkMemoryRequirements needs;
    vk_.GetBufferMemoryRequirements(device_, buffer, &needs);
    const VkMemoryAllocateInfo allocation{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                          .allocationSize = needs.size,
                                          .memoryTypeIndex = visible_memory(needs.memoryTypeBits)};
    VkDeviceMemory memory = make(vk_.AllocateMemory, vk_.FreeMemory, allocation, "allocate memory");
    void* mapped = nullptr;
    if (status_) status_ = checked(vk_.BindBufferMemory(device_, buffer, memory, 0), "bind memory");
    if (status_) status_ = checked(vk_.MapMemory(device_, memory, 0, VK_WHOLE_SIZE, 0, &mapped), "map memory");
    if (!status_) return;
    std::ranges::copy(bytes, static_cast<uint8_t*>(mapped));
    buffers_.push_back({buffer, 0, VK_WHOLE_SIZE});
    mapped_.push_back(static_cast<const uint8_t*>(mapped));
  }

  void bind(std::span<const size_t> bindings) {
    const auto count = static_cast<uint32_t>(bindings.size());
    std::vector<VkDescriptorSetLayoutBinding> slots;
    for (uint32_t i = 0; i < count; ++i)
      slots.push_back({i, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT});
    set_layout_ = make(vk_.CreateDescriptorSetLayout, vk_.DestroyDescriptorSetLayout,
                       {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                        .bindingCount = count,
                        .pBindings = slots.data()},
                       "lay out the descriptors");
    const VkDescriptorPoolSize size{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, count};
    VkDescriptorPool pool = make(
        vk_.CreateDescriptorPool, vk_.DestroyDescriptorPool,
        {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, .maxSets = 1, .poolSizeCount = 1, .pPoolSizes = &size},
        "make a descriptor pool");
    const VkDescriptorSetAllocateInfo allocation{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                                 .descriptorPool = pool,
                                                 .descriptorSetCount = 1,
                                                 .pSetLayouts = &set_layout_};
    if (status_) status_ = checked(vk_.AllocateDescriptorSets(device_, &allocation, &set_), "allocate descriptors");
    for (uint32_t i = 0; i < count && status_; ++i) {
      const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                       .dstSet = set_,
                                       .dstBinding = i,
                                       .descriptorCount = 1,
                                       .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                       .pBufferInfo = &buffers_[bindings[i]]};
      vk_.UpdateDescriptorSets(device_, 1, &write, 0, nullptr);
    }
  }

  void compile(std::span<const uint32_t> words, int subgroup_size) {
    VkShaderModule module = make(
        vk_.CreateShaderModule, vk_.DestroyShaderModule,
        {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = words.size_bytes(), .pCode = words.data()},
        "read the module");
    layout_ =
        make(vk_.CreatePipelineLayout, vk_.DestroyPipelineLayout,
             {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 1, .pSetLayouts = &set_layout_},
             "lay out the pipeline");
    VkPipelineShaderStageRequiredSubgroupSizeCreateInfo size{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
        .requiredSubgroupSize = static_cast<uint32_t>(subgroup_size)};
    const VkComputePipelineCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .pNext = context_.sizes_subgroups ? &size : nullptr,
                  .flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .module = module,
                  .pName = "main"},
        .layout = layout_};
    if (status_)
      status_ = checked(vk_.CreateComputePipelines(device_, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline_),
                        "compile the shader");
    if (status_) cleanup_.add([this] { vk_.DestroyPipeline(device_, pipeline_, nullptr); });
  }

  void submit() {
    VkCommandBuffer commands = record();
    VkFence fence =
        make(vk_.CreateFence, vk_.DestroyFence, {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}, "make a fence");
    if (!status_) return;
    VkQueue queue = VK_NULL_HANDLE;
    vk_.GetDeviceQueue(device_, context_.queue_family, 0, &queue);
    const VkSubmitInfo info{
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
    status_ = checked(vk_.QueueSubmit(queue, 1, &info, fence), "start the shader");
    if (status_) status_ = checked(vk_.WaitForFences(device_, 1, &fence, VK_TRUE, UINT64_MAX), "finish the shader");
  }

  Result<> download(std::vector<Bytes>& buffers) const {
    for (size_t i = 0; i < buffers.size() && status_; ++i)
      std::copy_n(mapped_[i], buffers[i].size(), buffers[i].begin());
    return status_;
  }

 private:
  template <typename Info, typename Handle>
  Handle make(VkResult (*create)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
              void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*), const std::type_identity_t<Info>& info,
              std::string_view step) {
    Handle handle = VK_NULL_HANDLE;
    if (status_) status_ = checked(create(device_, &info, nullptr, &handle), step);
    if (status_) cleanup_.add([destroy, device = device_, handle] { destroy(device, handle, nullptr); });
    return handle;
  }

  // Vulkan promises every buffer such a type.
  uint32_t visible_memory(uint32_t allowed) const {
    constexpr VkMemoryPropertyFlags kWanted =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    for (uint32_t type = 0; type < context_.memory.memoryTypeCount; ++type) {
      if (((allowed >> type) & 1) != 0 && (context_.memory.memoryTypes[type].propertyFlags & kWanted) == kWanted)
        return type;
    }
    return 0;
  }

  VkCommandBuffer record() {
    VkCommandPool pool =
        make(vk_.CreateCommandPool, vk_.DestroyCommandPool,
             {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, .queueFamilyIndex = context_.queue_family},
             "make a command pool");
    const VkCommandBufferAllocateInfo allocation{
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool, .commandBufferCount = 1};
    const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    VkCommandBuffer commands = VK_NULL_HANDLE;
    if (status_) status_ = checked(vk_.AllocateCommandBuffers(device_, &allocation, &commands), "allocate commands");
    if (status_) status_ = checked(vk_.BeginCommandBuffer(commands, &begin), "record commands");
    if (!status_) return commands;
    vk_.CmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline_);
    vk_.CmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout_, 0, 1, &set_, 0, nullptr);
    vk_.CmdDispatch(commands, 1, 1, 1);
    const VkMemoryBarrier to_host{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                  .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
                                  .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
    vk_.CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host,
                           0, nullptr, 0, nullptr);
    status_ = checked(vk_.EndCommandBuffer(commands), "record commands");
    return commands;
  }

  const Context& context_;
  const Api& vk_;
  VkDevice device_;
  Result<> status_;
  std::vector<VkDescriptorBufferInfo> buffers_;
  std::vector<const uint8_t*> mapped_;
  VkDescriptorSetLayout set_layout_ = VK_NULL_HANDLE;
  VkDescriptorSet set_ = VK_NULL_HANDLE;
  VkPipelineLayout layout_ = VK_NULL_HANDLE;
  VkPipeline pipeline_ = VK_NULL_HANDLE;
  Cleanup cleanup_;
};

}  // namespace

Result<> run_dispatch(const Context& context, std::span<const uint32_t> module, int subgroup_size,
                      std::span<const size_t> bindings, std::vector<Bytes>& buffers) {
  Dispatch dispatch(context);
  for (const Bytes& bytes : buffers) dispatch.upload(bytes);
  dispatch.bind(bindings);
  dispatch.compile(module, subgroup_size);
  dispatch.submit();
  return dispatch.download(buffers);
}

}  // namespace lockstep::device
