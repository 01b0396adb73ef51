#include "fuzz/driver/objects.h"

#include <algorithm>
#include <array>

namespace lockstep::device {
namespace {

using enum Binding::Kind;

bool is_descriptor(const Binding& binding) { return binding.kind == kStorage || binding.kind == kUniform; }

VkDescriptorType type_of(const Binding& binding) {
  return binding.kind == kUniform ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
}

VkShaderStageFlags stage_of(const Job& job) {
  return job.draws() ? VK_SHADER_STAGE_FRAGMENT_BIT : VK_SHADER_STAGE_COMPUTE_BIT;
}

}  // namespace

Objects::Objects(const Context& context, const Job& job, const Memory& memory)
    : context(context), vk(context.vk), job(job) {
  for (const Bytes& bytes : memory) add_buffer(bytes.size());
  std::vector<VkPushConstantRange> pushed;
  for (const Binding& binding : job.bindings) {
    while (is_descriptor(binding) && sets_.size() <= binding.set) add_set(sets_.size());
    if (binding.kind == kPush)
      pushed.push_back({stage_of(job), 0, static_cast<uint32_t>(memory[binding.buffer].size())});
  }
  layout = make(vk.CreatePipelineLayout, vk.DestroyPipelineLayout,
                {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                 .setLayoutCount = static_cast<uint32_t>(set_layouts_.size()),
                 .pSetLayouts = set_layouts_.data(),
                 .pushConstantRangeCount = static_cast<uint32_t>(pushed.size()),
                 .pPushConstantRanges = pushed.data()},
                "lay out the pipeline");
}

// Vulkan promises every buffer a type that the host can see.
VkDeviceMemory Objects::allocate(const VkMemoryRequirements& needs, VkMemoryPropertyFlags wanted) {
  uint32_t type = 0;
  while (type + 1 < context.memory.memoryTypeCount &&
         (((needs.memoryTypeBits >> type) & 1) == 0 ||
          (context.memory.memoryTypes[type].propertyFlags & wanted) != wanted))
    ++type;
  return make(vk.AllocateMemory, vk.FreeMemory,
              {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = needs.size, .memoryTypeIndex = type},
              "allocate memory");
}

void Objects::add_buffer(size_t size) {
  VkBuffer buffer = make(vk.CreateBuffer, vk.DestroyBuffer,
                         {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                          .size = size,
                          .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                                   VK_BUFFER_USAGE_TRANSFER_DST_BIT},
                         "make a buffer");
  if (!status) return;
  VkMemoryRequirements needs;
  vk.GetBufferMemoryRequirements(context.device, buffer, &needs);
  VkDeviceMemory memory = allocate(needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
  void* mapped = nullptr;
  if (status) status = checked(vk.BindBufferMemory(context.device, buffer, memory, 0), "bind memory");
  if (status) status = checked(vk.MapMemory(context.device, memory, 0, VK_WHOLE_SIZE, 0, &mapped), "map memory");
  buffers_.push_back({buffer, 0, VK_WHOLE_SIZE});
  mapped_.push_back(static_cast<uint8_t*>(mapped));
}

void Objects::add_set(uint32_t number) {
  std::vector<Binding> members = job.bindings;
  std::erase_if(members, [&](const Binding& binding) { return !is_descriptor(binding) || binding.set != number; });
  std::vector<VkDescriptorSetLayoutBinding> slots;
  for (const Binding& binding : members) slots.push_back({binding.number, type_of(binding), 1, stage_of(job)});
  const auto count = static_cast<uint32_t>(slots.size());
  set_layouts_.push_back(make(
      vk.CreateDescriptorSetLayout, vk.DestroyDescriptorSetLayout,
      {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = count, .pBindings = slots.data()},
      "lay out the descriptors"));
  const std::array<VkDescriptorPoolSize, 2> sizes = {
      {{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, count + 1}, {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, count + 1}}};
  VkDescriptorPool pool = make(vk.CreateDescriptorPool, vk.DestroyDescriptorPool,
                               {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                .maxSets = 1,
                                .poolSizeCount = sizes.size(),
                                .pPoolSizes = sizes.data()},
                               "make a descriptor pool");
  const VkDescriptorSetAllocateInfo allocation{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                               .descriptorPool = pool,
                                               .descriptorSetCount = 1,
                                               .pSetLayouts = &set_layouts_.back()};
  VkDescriptorSet& set = sets_.emplace_back();
  if (status) status = checked(vk.AllocateDescriptorSets(context.device, &allocation, &set), "allocate descriptors");
  for (size_t i = 0; i < members.size() && status; ++i) {
    const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                     .dstSet = set,
                                     .dstBinding = members[i].number,
                                     .descriptorCount = 1,
                                     .descriptorType = type_of(members[i]),
                                     .pBufferInfo = &buffers_[members[i].buffer]};
    vk.UpdateDescriptorSets(context.device, 1, &write, 0, nullptr);
  }
}

VkPipelineShaderStageCreateInfo Objects::stage(VkShaderStageFlagBits kind, std::span<const uint32_t> words,
                                               const char* entry) {
  return {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
      .stage = kind,
      .module = make(
          vk.CreateShaderModule, vk.DestroyShaderModule,
          {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = words.size_bytes(), .pCode = words.data()},
          "read the module"),
      .pName = entry};
}

void Objects::execute(Memory& memory, const std::function<void(VkCommandBuffer)>& record) {
  VkCommandPool pool =
      make(vk.CreateCommandPool, vk.DestroyCommandPool,
           {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, .queueFamilyIndex = context.queue_family},
           "make a command pool");
  VkFence fence = make(vk.CreateFence, vk.DestroyFence, {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}, "make a fence");
  const VkCommandBufferAllocateInfo allocation{
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool, .commandBufferCount = 1};
  const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  VkCommandBuffer commands = VK_NULL_HANDLE;
  if (status) status = checked(vk.AllocateCommandBuffers(context.device, &allocation, &commands), "allocate commands");
  if (status) status = checked(vk.BeginCommandBuffer(commands, &begin), "record commands");
  if (!status) return;

  const VkPipelineBindPoint point = job.draws() ? VK_PIPELINE_BIND_POINT_GRAPHICS : VK_PIPELINE_BIND_POINT_COMPUTE;
  vk.CmdBindPipeline(commands, point, pipeline);
  if (!sets_.empty()) vk.CmdBindDescriptorSets(commands, point, layout, 0, sets_.size(), sets_.data(), 0, nullptr);
  for (const Binding& binding : job.bindings) {
    const Bytes& bytes = memory[binding.buffer];
    if (binding.kind == kPush) vk.CmdPushConstants(commands, layout, stage_of(job), 0, bytes.size(), bytes.data());
  }
  record(commands);
  const VkMemoryBarrier to_host{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
  vk.CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0,
                        nullptr, 0, nullptr);
  status = checked(vk.EndCommandBuffer(commands), "record commands");

  for (size_t i = 0; i < memory.size(); ++i) std::ranges::copy(memory[i], mapped_[i]);
  VkQueue queue = VK_NULL_HANDLE;
  vk.GetDeviceQueue(context.device, context.queue_family, 0, &queue);
  const VkSubmitInfo info{
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
  if (status) status = checked(vk.QueueSubmit(queue, 1, &info, fence), "start the shader");
  if (status) status = checked(vk.WaitForFences(context.device, 1, &fence, VK_TRUE, UINT64_MAX), "finish the shader");
  for (size_t i = 0; i < memory.size() && status; ++i) std::copy_n(mapped_[i], memory[i].size(), memory[i].begin());
}

}  // namespace lockstep::device
