#version 460
#extension GL_KHR_memory_scope_semantics : require
#pragma use_vulkan_memory_model
layout(local_size_x = 1) in;
layout(binding = 0) nonprivate buffer D { uint data; };
layout(binding = 1) buffer F { uint flag; };
layout(binding = 2) buffer O { uint r[]; };
#define BUF gl_StorageSemanticsBuffer
void main() {
  uint i = gl_WorkGroupID.x;
  data = i * 2; atomicStore(flag, 1u, gl_ScopeQueueFamily, BUF, gl_SemanticsRelease | gl_SemanticsMakeAvailable);
}
