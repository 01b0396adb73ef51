#version 460
#extension GL_EXT_ray_tracing : require
layout(location = 0) rayPayloadInEXT vec4 p;
layout(shaderRecordEXT) buffer R { vec4 up; vec4 down; } r;
void main() {
  p = vec4(mix(r.down.xyz, r.up.xyz, bvec3(gl_WorldRayDirectionEXT.y > 0)), p.w);
}
