// The Vulkan objects that any job needs, which are destroyed with this. Each step does nothing once one has failed.
#pragma once

#include <functional>
#include <span>

#include "fuzz/driver/device.h"
#include "fuzz/driver/vulkan_api.h"

namespace lockstep::device {

struct Context {
  Api vk;
  VkDevice device = VK_NULL_HANDLE;
  uint32_t queue_family = 0;
  VkPhysicalDeviceMemoryProperties memory{};
  bool sizes_subgroups = false;  // A pipeline may ask for its subgroup size.
};

class Objects {
 public:
  // With buffers as large as those of `memory`, and the layout and descriptors for them.
  Objects(const Context& context, const Job& job, const Memory& memory);

  const Context& context;
  const Api& vk;
  const Job& job;
  Result<> status;
  VkPipelineLayout layout = VK_NULL_HANDLE;
  VkPipeline pipeline = VK_NULL_HANDLE;

  template <typename Info, typename Handle>
  Handle make(VkResult (*create)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
              void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*), const std::type_identity_t<Info>& info,
              std::string_view step) {
    Handle handle = VK_NULL_HANDLE;
    if (status) status = checked(create(context.device, &info, nullptr, &handle), step);
    if (status) cleanup_.add([destroy, device = context.device, handle] { destroy(device, handle, nullptr); });
    return handle;
  }
  template <typename Info>
  void compile(VkResult (*create)(VkDevice, VkPipelineCache, uint32_t, const Info*, const VkAllocationCallbacks*,
                                  VkPipeline*),
               const Info& info) {
    if (status)
      status = checked(create(context.device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline), "compile the shader");
    if (status) cleanup_.add([this] { vk.DestroyPipeline(context.device, pipeline, nullptr); });
  }

  VkDeviceMemory allocate(const VkMemoryRequirements& needs, VkMemoryPropertyFlags wanted);
  VkPipelineShaderStageCreateInfo stage(VkShaderStageFlagBits kind, std::span<const uint32_t> words, const char* entry);
  VkBuffer buffer(size_t index) const { return buffers_[index].buffer; }
  // Binds the pipeline and all else, has `record` add the work, and waits for that.
  void execute(Memory& memory, const std::function<void(VkCommandBuffer)>& record);

 private:
  void add_buffer(size_t size);
  void add_set(uint32_t number);

  std::vector<VkDescriptorBufferInfo> buffers_;
  std::vector<uint8_t*> mapped_;
  std::vector<VkDescriptorSetLayout> set_layouts_;
  std::vector<VkDescriptorSet> sets_;
  Cleanup cleanup_;
};

// See Device::run().
Result<> run_dispatch(const Context& context, const Job& job, std::span<Memory> runs);
Result<> run_draw(const Context& context, const Job& job, std::span<Memory> runs);

}  // namespace lockstep::device
