// One compute workgroup.
#include "fuzz/driver/objects.h"

namespace lockstep::device {

Result<> run_dispatch(const Context& context, const Job& job, std::span<Memory> runs) {
  Objects objects(context, job, runs.front());
  VkPipelineShaderStageRequiredSubgroupSizeCreateInfo size{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
      .requiredSubgroupSize = static_cast<uint32_t>(job.subgroup_size)};
  VkComputePipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                   .stage = objects.stage(VK_SHADER_STAGE_COMPUTE_BIT, job.module, job.entry.c_str()),
                                   .layout = objects.layout};
  if (context.sizes_subgroups) info.stage.pNext = &size;
  if (job.fills_subgroups) info.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
  objects.compile(context.vk.CreateComputePipelines, info);
  for (Memory& memory : runs)
    objects.execute(memory, [&](VkCommandBuffer commands) { context.vk.CmdDispatch(commands, 1, 1, 1); });
  return objects.status;
}

}  // namespace lockstep::device
