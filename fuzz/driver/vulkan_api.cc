#include "fuzz/driver/vulkan_api.h"

#include <dlfcn.h>

#include "support/strings.h"

namespace lockstep::device {

Result<> checked(VkResult result, std::string_view step) {
  if (result == VK_SUCCESS) return {};
  return unsupported(cat("the Vulkan driver could not ", step, " (VkResult ", static_cast<int>(result), ')'));
}

Result<Api> load_vulkan() {
  // It stays loaded: drivers start threads that outlive their instance.
  void* loader = dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL);
  if (loader == nullptr) return unsupported(cat("running on a device needs the Vulkan loader: ", dlerror()));
  const auto find = reinterpret_cast<PFN_vkGetInstanceProcAddr>(dlsym(loader, "vkGetInstanceProcAddr"));
  if (find == nullptr) return unsupported("libvulkan.so.1 is not a Vulkan loader");

  const VkApplicationInfo application{
      .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .pApplicationName = "lockstep", .apiVersion = VK_API_VERSION_1_3};
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
  const auto create = reinterpret_cast<PFN_vkCreateInstance>(find(VK_NULL_HANDLE, "vkCreateInstance"));
  Api api;
  const VkResult result = create(&info, nullptr, &api.instance);
  if (result == VK_ERROR_INCOMPATIBLE_DRIVER)
    return unsupported("no Vulkan driver was found; install one, or name its manifest in VK_DRIVER_FILES");
  if (const Result<> made = checked(result, "start"); !made) return std::unexpected(made.error());
#define LOCKSTEP_FIND(name) api.name = reinterpret_cast<PFN_vk##name>(find(api.instance, "vk" #name));
  LOCKSTEP_VULKAN_FUNCTIONS(LOCKSTEP_FIND)
#undef LOCKSTEP_FIND
  return api;
}

}  // namespace lockstep::device
