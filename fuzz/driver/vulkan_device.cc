#include "fuzz/driver/vulkan_device.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "fuzz/driver/objects.h"
#include "support/strings.h"

namespace lockstep::device {
namespace {

// The two-step listing that Vulkan uses everywhere.
template <typename T, typename Query>
std::vector<T> list(Query query) {
  uint32_t count = 0;
  query(&count, nullptr);
  std::vector<T> items(count);
  query(&count, items.data());
  items.resize(count);
  return items;
}

// Every feature that a module might need. Those that the device has are all switched on.
struct Features {
  VkPhysicalDeviceFeatures2 core{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  VkPhysicalDeviceVulkan11Features v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES};
  VkPhysicalDeviceVulkan12Features v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  VkPhysicalDeviceVulkan13Features v13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
  VkPhysicalDeviceShaderMaximalReconvergenceFeaturesKHR reconvergence{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_MAXIMAL_RECONVERGENCE_FEATURES_KHR};
  VkPhysicalDeviceShaderSubgroupRotateFeaturesKHR rotate{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SUBGROUP_ROTATE_FEATURES_KHR};
  VkPhysicalDeviceShaderFloatControls2FeaturesKHR float_controls{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FLOAT_CONTROLS_2_FEATURES_KHR};
  VkPhysicalDeviceShaderAtomicFloatFeaturesEXT atomic_add{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT};
  VkPhysicalDeviceShaderAtomicFloat2FeaturesEXT atomic_min{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_2_FEATURES_EXT};
  VkPhysicalDeviceMaintenance8FeaturesKHR maintenance8{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_8_FEATURES_KHR};
  std::vector<const char*> extensions;

  explicit Features(std::span<const VkExtensionProperties> offered) {
    const auto chain = [&](auto& features) { features.pNext = std::exchange(core.pNext, &features); };
    const auto extend = [&](const char* name, auto& features) {
      if (std::ranges::none_of(offered,
                               [&](const auto& entry) { return std::string_view(entry.extensionName) == name; }))
        return;
      extensions.push_back(name);
      chain(features);
    };
    chain(v11);
    chain(v12);
    chain(v13);
    extend(VK_KHR_SHADER_MAXIMAL_RECONVERGENCE_EXTENSION_NAME, reconvergence);
    extend(VK_KHR_SHADER_SUBGROUP_ROTATE_EXTENSION_NAME, rotate);
    extend(VK_KHR_SHADER_FLOAT_CONTROLS_2_EXTENSION_NAME, float_controls);
    extend(VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME, atomic_add);
    extend(VK_EXT_SHADER_ATOMIC_FLOAT_2_EXTENSION_NAME, atomic_min);
    extend(VK_KHR_MAINTENANCE_8_EXTENSION_NAME, maintenance8);
  }

  // For Properties::features.
  std::string names() const {
    std::string text;
#define LOCKSTEP_NAME(group, feature) text += (group).feature == VK_TRUE ? " " #feature " " : ""
    LOCKSTEP_NAME(core.features, shaderFloat64);
    LOCKSTEP_NAME(core.features, shaderInt64);
    LOCKSTEP_NAME(core.features, shaderInt16);
    LOCKSTEP_NAME(v11, storageBuffer16BitAccess);
    LOCKSTEP_NAME(v11, uniformAndStorageBuffer16BitAccess);
    LOCKSTEP_NAME(v11, variablePointers);
    LOCKSTEP_NAME(v11, variablePointersStorageBuffer);
    LOCKSTEP_NAME(v12, shaderInt8);
    LOCKSTEP_NAME(v12, shaderFloat16);
    LOCKSTEP_NAME(v12, storageBuffer8BitAccess);
    LOCKSTEP_NAME(v12, uniformAndStorageBuffer8BitAccess);
    LOCKSTEP_NAME(v12, shaderSubgroupExtendedTypes);
    LOCKSTEP_NAME(v12, vulkanMemoryModel);
    LOCKSTEP_NAME(v13, shaderDemoteToHelperInvocation);
    LOCKSTEP_NAME(reconvergence, shaderMaximalReconvergence);
    LOCKSTEP_NAME(maintenance8, maintenance8);
#undef LOCKSTEP_NAME
    return text;
  }
};

class VulkanDevice final : public Device {
 public:
  VulkanDevice(const Api& vk, bool is_for_fuzzing) : context_{vk}, is_for_fuzzing_(is_for_fuzzing) {}
  ~VulkanDevice() override {
    if (context_.device != VK_NULL_HANDLE) context_.vk.DestroyDevice(context_.device, nullptr);
    context_.vk.DestroyInstance(context_.vk.instance, nullptr);
  }

  Result<> connect() {
    return choose().and_then([&](VkPhysicalDevice physical) { return create(physical); });
  }

  const Properties& properties() const override { return properties_; }
  Result<> run(const Job& job, std::span<Memory> runs) override {
    if (job.draws() && !can_draw_) return unsupported(cat(properties_.name, " cannot draw"));
    return job.draws() ? run_draw(context_, job, runs) : run_dispatch(context_, job, runs);
  }

 private:
  Result<VkPhysicalDevice> choose() const {
    const Api& vk = context_.vk;
    const char* variable = std::getenv("LOCKSTEP_DEVICE");
    const std::string_view wanted = variable != nullptr ? variable : "";
    VkPhysicalDevice best = VK_NULL_HANDLE;
    int best_rank = 0;
    std::vector<std::string> names;
    for (VkPhysicalDevice physical :
         list<VkPhysicalDevice>(std::bind_front(vk.EnumeratePhysicalDevices, vk.instance))) {
      VkPhysicalDeviceProperties2 query{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
      vk.GetPhysicalDeviceProperties2(physical, &query);
      const VkPhysicalDeviceProperties& found = query.properties;
      names.emplace_back(found.deviceName);
      if (found.apiVersion < VK_API_VERSION_1_3 || !names.back().contains(wanted)) continue;
      const int rank = found.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU
                           ? 3
                           : (found.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU ? 1 : 2);
      if (rank <= best_rank) continue;
      best = physical;
      best_rank = rank;
    }
    if (best != VK_NULL_HANDLE) return best;
    return unsupported(cat("no device has Vulkan 1.3", wanted.empty() ? "" : cat(" and '", wanted, "' in its name"),
                           "; there is: ", names.empty() ? "none" : join(names, ", ")));
  }

  void describe(VkPhysicalDevice physical) {
    VkPhysicalDeviceVulkan11Properties v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES};
    // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): the driver fills it in.
    VkPhysicalDeviceVulkan12Properties v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES, &v11};
    VkPhysicalDeviceVulkan13Properties v13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES, &v12};
    VkPhysicalDeviceProperties2 core{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &v13};
    context_.vk.GetPhysicalDeviceProperties2(physical, &core);
    context_.vk.GetPhysicalDeviceMemoryProperties(physical, &context_.memory);
    context_.sizes_subgroups = (v13.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT) != 0;
    properties_ = {core.properties.deviceName,
                   static_cast<int>(context_.sizes_subgroups ? v13.minSubgroupSize : v11.subgroupSize),
                   static_cast<int>(context_.sizes_subgroups ? v13.maxSubgroupSize : v11.subgroupSize)};
    properties_.driver = cat(v12.driverName, ' ', v12.driverInfo);
    constexpr std::array kOperations = {"BASIC",     "VOTE", "ARITHMETIC", "BALLOT", "SHUFFLE", "SHUFFLE_RELATIVE",
                                        "CLUSTERED", "QUAD"};
    for (size_t bit = 0; bit < kOperations.size(); ++bit) {
      if (((v11.subgroupSupportedOperations >> bit) & 1) != 0)
        append(properties_.features, " VK_SUBGROUP_FEATURE_", kOperations[bit], "_BIT ");
    }
  }

  Result<> create(VkPhysicalDevice physical) {
    const Api& vk = context_.vk;
    describe(physical);
    const auto families =
        list<VkQueueFamilyProperties>(std::bind_front(vk.GetPhysicalDeviceQueueFamilyProperties, physical));
    const auto with = [&](VkQueueFlags wanted) {
      return std::ranges::find_if(families, [&](const auto& entry) { return (entry.queueFlags & wanted) == wanted; });
    };
    auto family = with(VK_QUEUE_COMPUTE_BIT | VK_QUEUE_GRAPHICS_BIT);
    can_draw_ = family != families.end();
    if (!can_draw_) family = with(VK_QUEUE_COMPUTE_BIT);
    if (family == families.end()) return unsupported(cat(properties_.name, " cannot run compute shaders"));
    context_.queue_family = static_cast<uint32_t>(family - families.begin());

    Features features(
        list<VkExtensionProperties>(std::bind_front(vk.EnumerateDeviceExtensionProperties, physical, nullptr)));
    vk.GetPhysicalDeviceFeatures2(physical, &features.core);
    properties_.maximal_reconvergence = features.reconvergence.shaderMaximalReconvergence == VK_TRUE;
    properties_.features += features.names();
    // Few applications ask for it, and it changes the code that a driver makes.
    features.core.features.robustBufferAccess = is_for_fuzzing_ ? VK_FALSE : features.core.features.robustBufferAccess;
    const float priority = 1;
    const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                        .queueFamilyIndex = context_.queue_family,
                                        .queueCount = 1,
                                        .pQueuePriorities = &priority};
    const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                  .pNext = &features.core,
                                  .queueCreateInfoCount = 1,
                                  .pQueueCreateInfos = &queue,
                                  .enabledExtensionCount = static_cast<uint32_t>(features.extensions.size()),
                                  .ppEnabledExtensionNames = features.extensions.data()};
    return checked(vk.CreateDevice(physical, &info, nullptr, &context_.device), "open the device");
  }

  Context context_;
  bool is_for_fuzzing_;
  bool can_draw_ = false;
  Properties properties_;
};

}  // namespace

Result<std::unique_ptr<Device>> open_vulkan_device(int wanted_size) {
  // Beyond 512 bits lavapipe reports a size that it does not honour, so a value from outside is replaced too.
  if (wanted_size != 0) setenv("LP_NATIVE_VECTOR_WIDTH", cat(32 * std::clamp(wanted_size, 4, 16)).c_str(), 1);
  // Mesa would keep every shader in the user's cache.
  setenv("MESA_SHADER_CACHE_DISABLE", "true", 0);
  const Result<Api> vk = load_vulkan();
  if (!vk) return std::unexpected(vk.error());
  auto device = std::make_unique<VulkanDevice>(*vk, wanted_size == 0);
  if (const Result<> connected = device->connect(); !connected) return std::unexpected(connected.error());
  return device;
}

}  // namespace lockstep::device
