#version 460
#extension GL_EXT_ray_tracing : require
layout(binding = 0) uniform accelerationStructureEXT scene[2];
layout(location = 0) rayPayloadInEXT uvec2 p;
layout(shaderRecordEXT) buffer R { uint k; uint m; } r;
#define TRACE(s) traceRayEXT(scene[s], 0, 255, 0, 1, 0, gl_WorldRayOriginEXT, 0.0, vec3(0, 0, 1), 9.0, 0)
void main() {
  if (r.k > 2) TRACE(0); else TRACE(1);
}
