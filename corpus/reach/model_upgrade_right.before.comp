#version 460
#extension GL_KHR_memory_scope_semantics : require
layout(local_size_x = 4) in;
layout(binding = 0) coherent buffer D { uint d[]; };
layout(binding = 1) buffer O { uint r[]; };
void main() {
  uint i = gl_LocalInvocationIndex;
  d[i] = i;
  controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, gl_StorageSemanticsBuffer, gl_SemanticsAcquireRelease);
  r[i] = d[i ^ 1];
}
