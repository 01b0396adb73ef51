#version 460
#extension GL_EXT_ray_query : require
layout(local_size_x = 1) in;
layout(binding = 0) uniform accelerationStructureEXT scene;
layout(binding = 1) buffer B { float t; uint n; uint m; } b;
#define START(q, far) rayQueryInitializeEXT(q, scene, 0, 255, vec3(0), 0.0, vec3(0, 0, 1), far)
#define KIND(q, c) rayQueryGetIntersectionTypeEXT(q, c)
void main() {
  rayQueryEXT q, r;
  START(q, 9.0); uint n = 0; while (rayQueryProceedEXT(q)) { if (KIND(q, false) < 1) { n -= ~1u; rayQueryConfirmIntersectionEXT(q); } } b.n = n; if (KIND(q, true) != 0) b.t = rayQueryGetIntersectionTEXT(q, true);
}
