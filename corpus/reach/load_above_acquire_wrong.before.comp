#version 460
#extension GL_KHR_memory_scope_semantics : require
layout(local_size_x=1) in;
layout(binding=0) coherent buffer B{uint flag; uint data; uint res; uint flag2; uint arr[];};
layout(binding=1) coherent readonly buffer D{uint d;};
void main(){
uint g=gl_GlobalInvocationID.x;
if(atomicLoad(flag,gl_ScopeDevice,gl_StorageSemanticsBuffer,gl_SemanticsAcquire)==1u)arr[g]=d;
}
